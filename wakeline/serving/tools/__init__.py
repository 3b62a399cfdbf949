"""A file for each read tool, with its parts under its name. `shapes/tools.py` has their arguments and replies.

`records`, `empty_hints` and `unreadable_hints` serve several.
"""
