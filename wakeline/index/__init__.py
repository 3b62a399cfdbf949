"""The log and its views, and the folder that holds them.

`writer` takes changes through `applying/` into `log/`. The views `records/`, `text/` and `vectors/` follow the log in
that order. Queries read `frames/`, and `side/` for the past or for a limited token. `bucket/` shares
the index through S3, `erasure/` is for `purge`, and `upkeep/` for backups and damage.
"""
