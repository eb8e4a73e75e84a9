"""N-gram language models, and pronunciations that are learnt with them."""
