"""Rules on what English and Korean text says, with no model: repeats, contradictions, updates and gists."""
