"""Speech corpora, Sphinx models, and what PocketSphinx makes of them."""
