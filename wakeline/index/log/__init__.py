"""The log, from which every view is made: its table, and how it is compacted and trimmed."""
