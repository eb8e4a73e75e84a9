"""Transcript files, and the alignment of what was heard with what was said."""
