"""Query events in, vocabularies and out-of-vocabulary rates out."""
