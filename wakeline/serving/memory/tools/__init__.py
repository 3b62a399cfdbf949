"""A file for each memory tool."""
