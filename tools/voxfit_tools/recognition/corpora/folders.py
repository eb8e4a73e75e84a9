"""Corpora that keep transcripts beside the audio: one file for each recording, or LibriSpeech's one for a chapter."""

from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.listings import id_of
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.transcripts import read_transcripts
from voxfit_tools.recognition.scoring.words import spoken
from voxfit_tools.recognition.text import read_lines, some

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".sph", ".aiff")
TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".LAB", ".TXT", ".normalized.txt")


def read_audio_folder(folder: Path) -> list[Utterance]:
    """Nothing, if no recording has a transcript."""
    recordings = sorted(file for file in folder.rglob("[!.]*") if file.suffix.lower() in AUDIO_SUFFIXES)
    chapters: dict[str, tuple[str, ...]] = {}
    for chapter in folder.rglob("[!.]*.trans.txt"):
        chapters |= read_transcripts(chapter, "kaldi")
    utterances: dict[str, Utterance] = {}
    bare = []
    for audio in recordings:
        if audio.stem in chapters:
            utterance = Utterance(audio.stem, audio.stem.partition("-")[0], audio.absolute(), chapters[audio.stem])
        elif transcript := next(filter(Path.is_file, map(audio.with_suffix, TRANSCRIPT_SUFFIXES)), None):
            words = tuple(spoken(" ".join(read_lines(transcript))).split())
            utterance = Utterance(id_of(audio.relative_to(folder)), None, audio.absolute(), words)
        else:
            bare.append(str(audio))
            continue
        if utterance.id in utterances:
            raise VoxfitError(f"{audio} and {utterances[utterance.id].audio} are one utterance. Keep one of them.")
        utterances[utterance.id] = utterance
    if utterances and bare:
        raise VoxfitError(f"No transcript lies beside {some(bare, 3)}. Add a .txt file, or take the audio out.")
    if unheard := sorted(chapters.keys() - utterances.keys()):
        raise VoxfitError(f"{folder} has transcripts without audio: {some(unheard)}. Unpack the corpus again.")
    return list(utterances.values())
