"""How a word is said, learnt from a dictionary in any alphabet and phone set."""
