"""Print what Whisper base hears, with no prompt, in each 16 kHz file that standard input names. Needs transformers."""

import sys

import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

logging.set_verbosity_error()
processor = WhisperProcessor.from_pretrained("openai/whisper-base")
model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-base").eval()
for path in sys.stdin.read().splitlines():
    samples, rate = soundfile.read(path, dtype="float32")
    features = processor(samples, sampling_rate=rate, return_tensors="pt").input_features
    with torch.inference_mode():
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=48)
    print(" ".join(processor.batch_decode(tokens, skip_special_tokens=True)[0].split()), flush=True)
