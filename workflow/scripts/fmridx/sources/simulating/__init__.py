"""Simulating a study whose truth is known."""
