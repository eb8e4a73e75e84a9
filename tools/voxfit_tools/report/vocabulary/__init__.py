"""Vocabulary findings as JSON, sentences, tables, a page and files."""
