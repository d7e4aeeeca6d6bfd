"""Scoring stored runs and baselines on new episodes, and keeping the results."""
