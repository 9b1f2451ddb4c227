"""Code that runs in the tools' interpreter.

The command embeds these modules and sends them through a pipe, under another package name. So they
import each other relatively, use only the standard library, and run on Python 3.8.
"""
