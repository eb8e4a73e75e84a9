"""A SphinxTrain folder: lists in `etc/`, audio in `wav/`."""

import re
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.corpora.kaldi import with_speakers
from voxfit_tools.recognition.corpora.speakers import without_false_speakers
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.transcripts import read_transcripts
from voxfit_tools.recognition.text import read_lines, some

AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".nist", ".WAV", ".FLAC", ".SPH", "")


def read_sphinxtrain(folder: Path, fileids: Path) -> list[Utterance]:
    transcription = fileids.with_suffix(".transcription")
    transcripts = read_transcripts(transcription, "trn")
    fillers = {canonical(line.split()[0]) for file in folder.glob("etc/*.filler") for line in read_lines(file) if line}
    utterances: dict[str, Utterance] = {}
    for number, line in enumerate(read_lines(fileids), 1):
        if not line:
            continue
        fileid = line.replace("\\", "/")
        speaker, _, name = fileid.rpartition("/")
        name = fileid if fileid in transcripts else name
        if name in utterances:
            raise VoxfitError(f"{fileids}, line {number}: the id {name} occurs twice. Give each utterance its own.")
        if name not in transcripts:
            raise VoxfitError(f"{fileids}, line {number}: {transcription.name} has no line that ends in ({name}).")
        audio = next((path for end in AUDIO_SUFFIXES if (path := folder / "wav" / (fileid + end)).is_file()), None)
        if audio is None:
            raise VoxfitError(f"{fileids}, line {number}: there is no {folder / 'wav' / fileid}.wav, .flac or .sph.")
        words = tuple(word for word in transcripts[name] if word not in fillers)
        utterances[name] = Utterance(name, speaker or re.split("[-_]", name)[0], audio.absolute(), words)
    if unlisted := [name for name in transcripts if name not in utterances]:
        raise VoxfitError(f"{transcription} has utterances that {fileids.name} does not list: {some(unlisted)}.")
    return with_speakers(without_false_speakers(list(utterances.values())), folder / "etc")
