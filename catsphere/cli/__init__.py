"""The command line."""

from catsphere.cli.arguments import main

__all__ = ["main"]
