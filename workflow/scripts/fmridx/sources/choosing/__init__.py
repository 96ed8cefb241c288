"""Choosing subjects: which are kept, and which count as patients."""
