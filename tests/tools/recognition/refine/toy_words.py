"""A large vocabulary for the toy corpus."""

from itertools import islice, product

from tests.tools.recognition.toy_corpus import PHONES, WORDS


def add_words(corpus, count):
    """Add words that nobody says to the dictionary and the language model."""
    sounds = islice(product([phone for phone in PHONES if phone != "SIL"], repeat=6), count)
    words = WORDS | {"".join(phones): " ".join(phones) for phones in sounds}
    (corpus / "etc/toy.dic").write_text("".join(f"{word} {phones}\n" for word, phones in words.items()))
    unigrams = "".join(f"{-1 if word in WORDS else -5} {word} 0\n" for word in ["<s>", "</s>", *words])
    (corpus / "etc/toy.lm").write_text(
        f"\\data\\\nngram 1={len(words) + 2}\nngram 2=1\n\n\\1-grams:\n{unigrams}\n\\2-grams:\n-1 <s> MA\n\n\\end\\\n"
    )
