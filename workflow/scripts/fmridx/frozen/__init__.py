"""Frozen models: a trained analysis in one file, which another lab can score its own subjects with."""
