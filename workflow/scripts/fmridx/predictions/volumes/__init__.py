"""The LLE paper's classifier: diagonal LDA on volumes chosen one at a time."""
