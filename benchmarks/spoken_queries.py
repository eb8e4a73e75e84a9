"""Held-out queries as synthetic speech, and what recognisers hear in it. Speech and peers' results are kept in WORK."""

import hashlib
import os
import random
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import soundfile
import soxr
from pocketsphinx import Decoder

from benchmarks.measure import WORK
from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rules import Rules

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
RATE = 16_000
PEERS = Path(__file__).parent / "peers"

_normaliser = Normaliser(Rules())


def spoken(text: str) -> list[str]:
    return [word for word in _normaliser.words_of(text) if word]


def sample(queries: Sequence[str], count: int, is_sayable: Callable[[str], bool]) -> list[str]:
    """In spoken form, each as often as people typed it. Nobody says a misspelling, so those are left out."""
    shuffled = random.Random(0).sample(list(queries), len(queries))
    sayable = (words for words in map(spoken, shuffled) if words and all(map(is_sayable, words)))
    return [" ".join(words) for words, _ in zip(sayable, range(count), strict=False)]


def speak(queries: Sequence[str]) -> list[Path]:
    """The voices take turns. Piper says coronavirus wrongly as one word."""
    said = [(VOICES[n % len(VOICES)], query.replace("coronavirus", "corona virus")) for n, query in enumerate(queries)]
    folder = WORK / f"speech-{hashlib.sha256(repr(said).encode()).hexdigest()[:12]}"
    files = [folder / f"{number:04}.wav" for number in range(len(said))]
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        _peer("PIPER", "speak_piper.py", [f"{file}\t{v}\t{text}" for file, (v, text) in zip(files, said, strict=True)])
        for file in files:
            samples, rate = soundfile.read(file, dtype="float32")
            soundfile.write(file, soxr.resample(samples, rate, RATE).clip(-1, 1), RATE, "PCM_16")
        (folder / "done").touch()
    return files


def hear(files: Sequence[Path], bundle: Path | None = None) -> list[str]:
    """By PocketSphinx at its defaults, with its own models or a bundle's."""
    parts = {"hmm": "model", "dict": "lexicon.dict", "lm": "lm.arpa"} if bundle else {}
    decoder, heard = Decoder(**{name: str(bundle / part) for name, part in parts.items()}, loglevel="FATAL"), []
    for file in files:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(file, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        heard.append(decoder.hyp().hypstr if decoder.hyp() else "")
    return heard


def heard_by_peers(files: Sequence[Path]) -> dict[str, list[str]]:
    peers = {"stock PocketSphinx": hear, "Whisper base": lambda files: _peer("WHISPER", "hear_whisper.py", files)}
    found = {}
    for name, listen in peers.items():
        kept = files[0].parent / f"{name}.txt"
        if not kept.exists():
            kept.write_text("".join(f"{line}\n" for line in listen(files)), "utf-8")
        found[name] = kept.read_text("utf-8").splitlines()
    return found


def is_wrong(query: str, heard: str) -> bool:
    """Whole queries are compared by their letters alone, with numbers in words."""
    return _letters(query) != _letters(heard)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, "".join(spoken(text))))


def _peer(name: str, script: str, lines: Sequence[object]) -> list[str]:
    python, given = os.environ.get(f"{name}_PYTHON", sys.executable), "".join(f"{line}\n" for line in lines)
    return subprocess.check_output([python, PEERS / script], input=given, text=True).splitlines()
