"""Run folders, the queue, and commands to live runs."""
