"""What a running index does: the Bytewax dataflows, the threads around them, and the jobs that join sources and views.

- The dataflows are `ingest`, `derive` and `embed`, on `runtime`.
- `pipeline` runs them for a writer, with `upkeep` for the views. `keeper` opens it again after a failure.
- `replica`, `reindexing`, `purging` and `verification` (with `origins` and `comparison`) are the other jobs.
"""
