"""Agent memory on public sets and at size. docs/ranking/evaluation.md gives the method."""
