"""Typed settings, presets, overrides and their validation."""
