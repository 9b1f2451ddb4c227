"""Looks at processes without `ps`, which a bare machine lacks."""

from pathlib import Path


def is_running(pid):
    """A killed orphan may stay a zombie where nothing reaps it."""
    try:
        return "State:\tZ" not in Path(f"/proc/{str(pid).strip()}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
