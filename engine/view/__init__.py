"""The processes that work for the app: they play policies, compare runs and list environments."""
