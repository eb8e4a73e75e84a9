"""Changes to the toy corpus: a large vocabulary, and long utterances."""

from itertools import groupby, islice, product

import numpy as np
import soundfile

from tests.tools.recognition.toy_corpus import PHONES, RATE, WORDS
from voxfit_tools.recognition.corpus import Corpus


def add_words(corpus, count):
    """Add words that nobody says to the dictionary and the language model."""
    sounds = islice(product([phone for phone in PHONES if phone != "SIL"], repeat=6), count)
    words = WORDS | {"".join(phones): " ".join(phones) for phones in sounds}
    (corpus / "etc/toy.dic").write_text("".join(f"{word} {phones}\n" for word, phones in words.items()))
    unigrams = "".join(f"{-1 if word in WORDS else -5} {word} 0\n" for word in ["<s>", "</s>", *words])
    (corpus / "etc/toy.lm").write_text(
        f"\\data\\\nngram 1={len(words) + 2}\nngram 2=1\n\n\\1-grams:\n{unigrams}\n\\2-grams:\n-1 <s> MA\n\n\\end\\\n"
    )


def join_speakers(corpus):
    """Make one training utterance of everything that each speaker says."""
    fileids, lines = [], []
    for speaker, group in groupby(Corpus(corpus).utterances("train"), lambda utterance: utterance.speaker):
        parts = list(group)
        samples = np.concatenate([soundfile.read(part.audio)[0] for part in parts])
        soundfile.write(corpus / "wav" / speaker / f"{speaker}.wav", samples, RATE, "PCM_16")
        fileids.append(f"{speaker}/{speaker}\n")
        lines.append(f"{' '.join(word for part in parts for word in part.words)} ({speaker})\n")
    (corpus / "etc/toy_train.fileids").write_text("".join(fileids))
    (corpus / "etc/toy_train.transcription").write_text("".join(lines))
