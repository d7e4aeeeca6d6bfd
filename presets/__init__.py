"""Built-in presets: TOML files only."""
