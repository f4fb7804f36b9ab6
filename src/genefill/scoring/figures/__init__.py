"""The figures of a single run. Each has labelled axes, a key, and a title that says what a dot or a cell is.

Each `draw_…` function takes plain arrays and tables, and last an empty Matplotlib figure. Matplotlib is slow to
import and most runs of a sweep draw nothing, so the functions import it when they are called.
"""
