"""The one function that fills a matrix, and what judges and uses a fill."""
