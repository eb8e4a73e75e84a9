"""Plain, slow versions of what the language models compute."""

import random
from collections import Counter


def sentences(count, seed=0, size=12):
    rng, words = random.Random(seed), [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[:size]]
    return [rng.choices(words, [1 / rank**2 for rank in range(1, size + 1)], k=rng.randint(1, 5)) for _ in range(count)]


def ngrams(sentence, order):
    marked = ("<s>", *sentence, "</s>")
    return [marked[start : start + n] for n in range(1, order + 1) for start in range(len(marked) - n + 1)]


def counts(sentences, order, floor=1):
    every = Counter(ngram for sentence in sentences for ngram in ngrams(sentence, order))
    return {ngram: count for ngram, count in every.items() if count >= floor}


class Arpa:
    def __init__(self, path):
        rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if "\t" in line]
        self.listed = {tuple(row[1].split(" ")): 10 ** float(row[0]) for row in rows}
        self.backoffs = {tuple(row[1].split(" ")): 10 ** float(row[2]) for row in rows if len(row) == 3}
        self.words = [ngram[0] for ngram in self.listed if len(ngram) == 1]

    def probability(self, *ngram):
        if ngram in self.listed or len(ngram) == 1:
            return self.listed.get(ngram, 0)
        return self.backoffs.get(ngram[:-1], 1) * self.probability(*ngram[1:])

    def worst_sum(self):
        """How far from one the probabilities after any history are."""
        return max(abs(1 - sum(self.probability(*h, word) for word in self.words)) for h in [(), *self.backoffs])


def as_dict(phrases):
    """A `PhraseCounts` in the form that `counts` gives."""
    return {
        tuple(phrases.words[word] for word in row): count
        for level, counts in enumerate(phrases.counts)
        for row, count in zip(phrases.trie.rows(level).tolist(), counts.tolist(), strict=True)
    }
