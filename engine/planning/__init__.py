"""Turning a request into a whole config that has been checked against its environment and this machine."""
