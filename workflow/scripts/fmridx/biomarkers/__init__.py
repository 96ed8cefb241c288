"""Biomarkers: group statistics on features. They never feed an honest score."""
