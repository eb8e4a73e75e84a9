"""Files of words that users bring: word lists, lexicons and language models."""
