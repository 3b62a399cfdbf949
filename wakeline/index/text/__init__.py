"""The text view: how records are worded and cut into sections, stored in tantivy, and found there."""
