"""The sections of a config file, one struct each."""
