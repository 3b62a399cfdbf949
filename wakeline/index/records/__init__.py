"""The views of whole records: each id's latest entry, the catalog, and the links of foreign keys."""
