"""A whole recogniser in one folder: building, writing and reading it."""
