"""What a large dictionary costs `speech refine`.

    python -m benchmarks.refine_dictionary path/to/an4 path/to/model

The corpus's words compete with the most probable words of PocketSphinx's en-us that the model can say.
"""

import argparse
import resource
import time
from pathlib import Path

from benchmarks.measure import WORK
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.dictionary import write_dictionary
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.refine import refine_aligned
from voxfit_tools.recognition.refine.search_space import read_unigrams
from voxfit_tools.recognition.sphinx_model import EN_US, read_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path, nargs="?", help="en-us if left out")
    parser.add_argument("--extra-words", type=int, nargs="+", default=[0, 5_000, 50_000])
    arguments = parser.parse_args()
    corpus, base, folder = Corpus(arguments.corpus), read_model(arguments.model), WORK / "refine"
    folder.mkdir(parents=True, exist_ok=True)
    own, grammar = corpus.dictionary(base), EN_US.parent / "en-us.lm.bin"
    english = Corpus(corpus.folder, EN_US.parent / "cmudict-en-us.dict").dictionary(read_model())
    phones = set(base.definition.phones)
    english = {word: sounds for word, sounds in english.items() if all(map(phones.issuperset, sounds))}
    unigrams = read_unigrams(grammar, english)
    ranked = sorted(unigrams.keys() - own.keys(), key=lambda word: (-unigrams[word], word))
    archive = align(corpus.utterances("train"), base, own, raw=True).archive()
    for extra in arguments.extra_words:
        words = own | {word: english[word] for word in ranked[:extra]}
        write_dictionary(folder / "large.dic", words)
        start, cpu = time.perf_counter(), time.process_time()
        refine_aligned(archive, Corpus(corpus.folder, folder / "large.dic", grammar), base, folder / "large")
        spent = f"{time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} CPU-s"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{len(words):,} words, {len(archive):,} aligned frames: {spent}, {peak:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
