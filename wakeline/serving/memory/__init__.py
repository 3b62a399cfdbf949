"""Memory banks: what agents write, on the same inbox, log and ranker as all else."""
