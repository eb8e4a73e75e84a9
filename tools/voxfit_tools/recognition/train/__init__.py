"""From recordings and transcripts, a small acoustic model with its own states."""
