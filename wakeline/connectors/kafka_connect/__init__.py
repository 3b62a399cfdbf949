"""Registering Debezium connectors with Kafka Connect, and checking their settings."""
