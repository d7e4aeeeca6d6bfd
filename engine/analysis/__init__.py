"""Comparison, statistics and plots."""
