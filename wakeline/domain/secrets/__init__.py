"""Finding keys and tokens in text, and taking them out."""
