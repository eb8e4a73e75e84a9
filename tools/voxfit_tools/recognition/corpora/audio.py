"""An utterance's audio as the decoder wants it: one channel of 16-bit samples at the model's rate."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.utterance import Utterance

LONGEST_SECONDS = 180
"""Alignment needs memory in proportion to the square of an utterance's length: about 1 GB here."""
LOWEST_RATE = 4000
MOST_OVERSHOOT_SECONDS = 0.5
"""How far a segment may run past the end of its recording, as in Kaldi."""
UNKNOWN_LENGTH = 0x7FFF0000
"""A WAV file that was written to a pipe declares at least this many bytes."""


def read_samples(utterance: Utterance, rate: int) -> np.ndarray:
    samples, own_rate = _read_channel(utterance)
    if own_rate != rate:
        samples = soxr.resample(samples, own_rate, rate)
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def fingerprint(utterance: Utterance) -> bytes | None:
    """The same for the same samples in any lossless format. Silence has none."""
    samples, _ = _read_channel(utterance)
    return hashlib.sha256(samples.tobytes()).digest() if samples.any() else None


def sample_rate(utterance: Utterance) -> int:
    with _opened(utterance) as (sound, _):
        return sound.samplerate


def has_unread_channels(utterance: Utterance) -> bool:
    """Whether the first channel is taken for want of a choice, though another differs from it."""
    with _opened(utterance) as (sound, count):
        if sound.channels == 1 or utterance.channel is not None:
            return False
        samples = sound.read(count, "float32")
    return bool((samples != samples[:, :1]).any())


def _read_channel(utterance: Utterance) -> tuple[np.ndarray, int]:
    """As in Kaldi, channels are never mixed: each may hold another speaker."""
    with _opened(utterance) as (sound, count):
        samples = sound.read(count, "float32", always_2d=True)[:, utterance.channel or 0]
        if len(samples) < count or not np.isfinite(samples).all():
            raise _damaged(utterance)
        return np.ascontiguousarray(samples), sound.samplerate


def seconds(utterance: Utterance) -> float:
    """The utterance's length. This reads only the header, so it finds most bad files ahead of a long job."""
    with _opened(utterance) as (sound, count):
        return count / sound.samplerate


@contextmanager
def _opened(utterance: Utterance) -> Iterator[tuple[soundfile.SoundFile, int]]:
    """The file at the utterance's start, and the number of samples to read."""
    try:
        with soundfile.SoundFile(utterance.audio) as sound:
            if _is_cut_short(sound):
                raise _damaged(utterance)
            rate, length = sound.samplerate, sound.frames / sound.samplerate
            start, end = utterance.span or (0, length)
            if end > length + MOST_OVERSHOOT_SECONDS:
                raise VoxfitError(
                    f"{utterance.id} ends at {end:.2f} s, but {utterance.audio} lasts {length:.2f} s. "
                    "Mend its line in segments, or replace the audio."
                )
            if not 0 <= (utterance.channel or 0) < sound.channels:
                raise VoxfitError(
                    f"{utterance.id} is on channel {utterance.channel}, but {utterance.audio} has {sound.channels}. "
                    "Channels are counted from 0."
                )
            end = length if end == -1 else min(end, length)  # Kaldi writes -1 for the end of the recording.
            if not 0 <= start < end or rate < LOWEST_RATE:
                raise VoxfitError(
                    f"{utterance.audio} ({length:.2f} s at {rate} Hz) has no speech audio for {utterance.id}. "
                    "Replace it, or take it out of the corpus."
                )
            if end - start > LONGEST_SECONDS:
                raise VoxfitError(
                    f"{utterance.audio}: {utterance.id} lasts {end - start:,.0f} s, over the limit of "
                    f"{LONGEST_SECONDS} s. Cut it into sentences, for example with a Kaldi segments file."
                )
            if start:
                sound.seek(round(start * rate))
            yield sound, round(end * rate) - round(start * rate)
    except soundfile.LibsndfileError as error:
        raise VoxfitError(
            f"Cannot read {utterance.audio} as audio ({error.error_string.rstrip('.')}). "
            "Replace it with a whole WAV, FLAC or uncompressed SPHERE file."
        ) from error


def _is_cut_short(sound: soundfile.SoundFile) -> bool:
    """libsndfile reads what is left of a WAV or SPHERE file without complaint."""
    if sound.format == "NIST":
        with Path(sound.name).open("rb") as file:
            declared = re.search(rb"sample_count -i (\d+)", file.read(1024))
        return declared is not None and int(declared[1]) > sound.frames
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
    return sizes is not None and int(sizes[2]) + 1 < int(sizes[1]) < UNKNOWN_LENGTH


def _damaged(utterance: Utterance) -> VoxfitError:
    return VoxfitError(f"{utterance.audio} is cut short or damaged. Replace it, or take it out of the corpus.")
