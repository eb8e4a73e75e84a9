"""Kaldi's features, alignments and models."""
