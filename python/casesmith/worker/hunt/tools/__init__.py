"""One adapter per tool. Each module has a `TOOL`, or a function `tool` that makes one from settings."""
