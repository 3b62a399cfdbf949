"""Every topic under a prefix as a source.

`watcher` finds the partitions, `fetcher` (or `spread`, with workers) reads them, and `backlog` orders their records.
"""
