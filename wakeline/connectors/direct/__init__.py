"""Mirroring a database from its URL. What differs between engines is behind `database.py`; all else is shared.

`connector` drives three parts: the catalog (`plan`, `evolution`, `mirrored`), scans (`rota`, `reading`, `census`), and
the change log (`stream`, `translator`, `cascading`).
"""
