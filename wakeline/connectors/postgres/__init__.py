"""Postgres, read directly: its catalog, scans by COPY, and logical replication. `database.py` is the way in."""
