"""What is particular to a family of tasks, one module for each."""
