"""Everything below the command line and the terminal app."""
