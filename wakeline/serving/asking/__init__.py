"""`ask`: an LLM answers a question by calling the read tools."""
