"""Agent memory on public sets and at size. docs/evaluation.md gives the method."""
