"""Wrong pronunciations and training time, beside Phonetisaurus, on every twentieth word of the stock dictionary.

    python -m benchmarks.bundle_pronunciations [PHONETISAURUS]

PHONETISAURUS is the program of the PyPI package. It takes over three minutes.
"""

import re
import sys
import tempfile
import zlib
from pathlib import Path

from benchmarks.measure import VOXFIT, run
from voxfit_tools.bundle.folder import stock_recogniser
from voxfit_tools.bundle.pronouncing import read_any_dictionary
from voxfit_tools.recognition.corpora.dictionary import write_dictionary

whole = read_any_dictionary(stock_recogniser().dictionary)
plain = {word: variants for word, variants in whole.items() if re.fullmatch("[a-z][a-z']*", word)}
held_out = {word: variants for word, variants in plain.items() if zlib.crc32(word.encode()) % 20 == 0}


def share_wrong(lines: str) -> float:
    said = {word: tuple(phones) for word, *phones in map(str.split, lines.splitlines())}
    return sum(said.get(word) not in variants for word, variants in held_out.items()) / len(held_out)


with tempfile.TemporaryDirectory() as name:
    base, words, model = (Path(name) / file for file in ("base.dict", "words.txt", "model.fst"))
    write_dictionary(base, {word: variants for word, variants in plain.items() if word not in held_out})
    words.write_text("\n".join(held_out))
    run(*VOXFIT, "pronounce", "warmup")
    ours = run("env", f"XDG_CACHE_HOME={name}", *VOXFIT, "pronounce", words, "--base", base)
    print(f"voxfit: {share_wrong(ours.output):.2%} wrong; training and guessing took {ours}", flush=True)
    for program in sys.argv[1:]:
        training = run(program, "train", "--model", model, base)
        with words.open() as given:
            guesses = run(program, "predict", "--model", model, stdin=given)
        print(f"Phonetisaurus: {share_wrong(guesses.output):.2%} wrong; training took {training}")
