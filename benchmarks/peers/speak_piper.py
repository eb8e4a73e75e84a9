"""Speak lines of `path <tab> voice <tab> text` from standard input with Piper. Needs piper-tts and huggingface_hub."""

import sys
import wave
from functools import cache

from huggingface_hub import hf_hub_download
from piper import PiperVoice


@cache
def voice(name: str) -> PiperVoice:
    language, speaker, quality = name.split("-")
    stem = f"en/{language}/{speaker}/{quality}/{name}.onnx"
    model, settings = (hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in ("", ".json"))
    return PiperVoice.load(model, settings)


for line in sys.stdin:
    path, name, text = line.rstrip("\n").split("\t")
    with wave.open(path, "wb") as file:
        voice(name).synthesize_wav(text, file)
