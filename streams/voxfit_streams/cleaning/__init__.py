"""Leaving out of a log what no person said: machines' traffic, and the keystrokes before a query."""
