"""WRIT, the Write Integrity Test (Mark Hendrickson, MIT), from typed events and from conversation text alone."""
