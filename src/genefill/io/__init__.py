"""Files as people save them: how each format is read and written."""
