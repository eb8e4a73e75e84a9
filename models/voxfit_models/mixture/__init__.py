"""Diagonal Gaussian mixtures, one per senone, and the choice of their sizes."""
