"""Predictions: classifiers run under a protocol. Only training subjects lend their labels."""
