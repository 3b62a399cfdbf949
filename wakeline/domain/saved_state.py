"""The names in a connector's saved state by which readers tell a source's kind. They are part of the index's format."""

MIRRORED = "mirrored:"
"""Before the collection of each table that is read directly from a database."""
MOUNTS = "mounts"
"""Only a folder has it."""
