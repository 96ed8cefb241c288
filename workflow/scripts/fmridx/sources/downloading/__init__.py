"""Downloading from public services into the cache."""
