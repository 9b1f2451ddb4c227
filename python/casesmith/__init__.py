"""Test inputs that find bugs and that a person can read."""

from casesmith._native import __version__

__all__ = ["__version__"]
