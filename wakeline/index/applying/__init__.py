"""What a change does to the index. The ledger turns a batch of changes into the log's next entries."""
