"""Video and portable policies."""
