"""Ranking on public sets and on the demo. docs/ranking/evaluation.md gives the method."""
