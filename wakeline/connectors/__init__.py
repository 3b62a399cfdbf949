"""The outside world, read as batches of changes. `connector.py` has the contract.

The sources, each with a `connector.py`: `direct` (a database), `kafka`, `recording`, `folder` and `pushed`.
What they read with: `postgres`, `mysql` and `sqlite` for `direct`; `debezium` for Kafka and recordings; `documents` for
files. `kafka_connect` sets Debezium up, and reads no changes.
"""
