"""Numbers drawn as text: sparklines, bars and charts."""
