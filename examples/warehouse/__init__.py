"""A small inventory problem, which the tutorial trains on. Its demand is simulated, by `simulate.py`."""
