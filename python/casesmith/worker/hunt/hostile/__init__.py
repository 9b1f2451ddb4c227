"""Runs hostile programs in the sandbox, and tells what each did to the interpreter."""
