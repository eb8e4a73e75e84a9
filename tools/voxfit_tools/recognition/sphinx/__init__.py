"""Sphinx's file formats, and the processes in which PocketSphinx runs."""
