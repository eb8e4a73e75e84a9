"""A made-up spoken language, with a corpus and a model for it: each phone is a pair of tones in noise."""

from pathlib import Path

import numpy as np
import soundfile

from voxfit_models.mixture.archive import rows_by_senone
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.sample import pooled
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx.arrays import write_array
from voxfit_tools.recognition.sphinx_model import export_model, read_model

RATE, SAMPLES_PER_FRAME = 16000, 160
# M and N are so alike that some errors remain.
TONES = {"AA": (700, 1200), "IY": (300, 2400), "M": (400, 1500), "N": (410, 1550), "S": (3500, 5000), "SIL": ()}
PHONES = list(TONES)
WORDS = {"MA": "M AA", "ME": "M IY", "KNEE": "N IY", "SEE": "S IY", "SAW": "S AA", "MOSS": "M AA S"}
TRIPHONES = [("AA", "M", "S", "i"), ("IY", "S", "SIL", "e")]
SENONES = 3 * (len(PHONES) + len(TRIPHONES))


def speak(words, pitch, random):
    """Samples, and for each frame its senone without context."""
    phones = ["SIL", *" ".join(WORDS[word] for word in words).split(), "SIL"]
    sounds, senones = [], []
    for phone in phones:
        frames = 3 * random.integers(3, 6)
        times = np.arange(frames * SAMPLES_PER_FRAME) / RATE
        tones = sum(np.sin(2 * np.pi * pitch * tone * times) for tone in TONES[phone])
        sounds.append(0.1 * tones * np.hanning(len(times)) ** 0.3 + random.normal(0, 0.01, len(times)))
        senones.append(3 * PHONES.index(phone) + np.repeat(np.arange(3), frames // 3))
    return np.concatenate(sounds), np.concatenate(senones)


def make_corpus(folder: Path, speakers=(10, 3), utterances=8, words=4, seed=0):
    """Write a SphinxTrain folder, and return each utterance's true senones."""
    random, truth, etc = np.random.default_rng(seed), {}, folder / "etc"
    etc.mkdir(parents=True)
    for part, count in zip(("train", "test"), speakers, strict=True):
        fileids, lines = [], []
        for speaker in (f"{part}{number}" for number in range(count)):
            (folder / "wav" / speaker).mkdir(parents=True)
            pitch = random.uniform(0.95, 1.05)
            for name in (f"{speaker}-{number}" for number in range(utterances)):
                said = random.choice(list(WORDS), words)
                samples, truth[name] = speak(said, pitch, random)
                soundfile.write(folder / "wav" / speaker / f"{name}.wav", samples, RATE, "PCM_16")
                fileids.append(f"{speaker}/{name}\n")
                lines.append(f"<s> {' '.join(said)} </s> ({name})\n")
        (etc / f"toy_{part}.fileids").write_text("".join(fileids))
        (etc / f"toy_{part}.transcription").write_text("".join(lines))
    (etc / "toy.dic").write_text("".join(f"{word} {phones}\n" for word, phones in WORDS.items()))
    unigrams = "".join(f"-0.9 {word} 0\n" for word in ["<s>", "</s>", *WORDS])
    counts = f"ngram 1={len(WORDS) + 2}\nngram 2=1"
    (etc / "toy.lm").write_text(f"\\data\\\n{counts}\n\n\\1-grams:\n{unigrams}\n\\2-grams:\n-0.9 <s> MA\n\n\\end\\\n")
    return truth


def make_model(folder: Path, corpus: Path, truth):
    """Write a model of one Gaussian a senone. A flat model first gets the corpus's frames out of the decoder."""
    flat = _flat_model(folder.with_name(f"{folder.name}-flat"))
    aligned = align(Corpus(corpus).utterances("train"), flat, Corpus(corpus).dictionary(flat)).aligned
    frames = np.vstack([each.frames for each in aligned.values()])
    labels = np.hstack([truth[name][: len(each.frames)] for name, each in aligned.items()])
    gaussians = {state: pooled(frames, rows) for state, rows in rows_by_senone(labels).items()}
    mixtures = {senone: gaussians[state] for senone, state in enumerate(flat.definition.phone_states.tolist())}
    export_model(MixtureModel.from_mixtures(mixtures), flat, folder)


def _flat_model(folder):
    folder.mkdir(parents=True)
    rows = [(phone, "-", "-", "-") for phone in PHONES] + TRIPHONES
    counts = [len(PHONES), len(TRIPHONES), 4 * len(rows), SENONES, 3 * len(PHONES), len(PHONES)]
    names = ["n_base", "n_tri", "n_state_map", "n_tied_state", "n_tied_ci_state", "n_tied_tmat"]
    lines = ["0.3", *(f"{count} {name}" for count, name in zip(counts, names, strict=True))]
    for row, context in enumerate(rows):
        kind = "filler" if context[0] == "SIL" else "n/a"
        lines.append(f"{' '.join(context)} {kind} {PHONES.index(context[0])} {3 * row} {3 * row + 1} {3 * row + 2} N")
    (folder / "mdef").write_text("\n".join(lines) + "\n")
    (folder / "noisedict").write_text("<s> SIL\n</s> SIL\n<sil> SIL\n")
    (folder / "feat.params").write_text("-nfilt 25\n-transform dct\n-lifter 22\n-feat 1s_c_d_dd\n-cmn batch\n")
    write_array(folder / "means", np.zeros((SENONES, 39)), (SENONES, 1, 1, 39))
    write_array(folder / "variances", np.full((SENONES, 39), 100), (SENONES, 1, 1, 39))
    write_array(folder / "mixture_weights", np.ones((SENONES, 1, 1)))
    write_array(folder / "transition_matrices", np.tile(3 * np.eye(3, 4) + np.eye(3, 4, 1), (len(PHONES), 1, 1)))
    return read_model(folder)
