"""Scores: metrics, intervals, tests and verdicts, from stored predictions."""
