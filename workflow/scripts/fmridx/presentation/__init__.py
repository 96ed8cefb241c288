"""Presentation: tables, figures and the report. Nothing here computes a statistic."""
