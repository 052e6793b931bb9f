"""The labs, and their server."""
