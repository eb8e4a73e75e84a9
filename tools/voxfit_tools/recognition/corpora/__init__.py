"""Audio, dictionaries, and the layouts in which corpora come."""
