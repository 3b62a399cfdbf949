"""A file for each memory tool, and the table by which they are called."""
