"""The app's helper processes: they play policies, compare runs and list environments."""
