"""Work on an index as a whole: backing it up, finding and clearing damage, and pricing a reindex."""
