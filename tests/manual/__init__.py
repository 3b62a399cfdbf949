"""The README and docs/, checked against the product."""
