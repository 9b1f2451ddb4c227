"""Runs one tool on programs and judges what it does. Standard library only, Python 3.8 and later.

A finding's repro.py is cut from this package's own source: see standalone.py. So whatever an adapter's
`run` or a property's `holds` uses must be a top-level definition with a name that is unique here.
"""
