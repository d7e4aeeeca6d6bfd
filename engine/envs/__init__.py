"""Making environments, and the adapter between them and the agents."""
