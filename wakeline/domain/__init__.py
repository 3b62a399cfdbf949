"""Plain types, and the rules on them, that every layer shares. No I/O."""
