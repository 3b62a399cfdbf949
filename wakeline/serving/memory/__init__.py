"""Memory banks: what agents write, on the same inbox, log and ranker as all else.

Each of `tools/` reads a `bank`, and writes to it at the `desk`. The files here are the steps that the tools are made
of, and `meaning/` has the rules by which they compare texts.
"""
