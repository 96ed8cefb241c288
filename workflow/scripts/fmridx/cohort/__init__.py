"""Cohorts: checked subjects, and their scans as region series or masked volumes."""
