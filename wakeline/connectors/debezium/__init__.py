"""Debezium's change events, decoded into changes. `decoder.py` is the way in.

A record goes through `wire` (bytes), `events` (its kind), `rows` or `ddl` (its content), and `order` (its version).
"""
