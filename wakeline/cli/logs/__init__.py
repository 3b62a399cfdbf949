"""What goes to stderr, as plain lines or as JSON."""
