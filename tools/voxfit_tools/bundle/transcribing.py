"""Audio files through a bundle."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress
from voxfit_tools.bundle.folder import DOCUMENT, read_bundle
from voxfit_tools.recognition.corpora.dictionary import read_dictionary
from voxfit_tools.recognition.corpora.folders import AUDIO_SUFFIXES
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.decode import decode
from voxfit_tools.recognition.scoring.transcripts import Transcripts
from voxfit_tools.recognition.sphinx_model import read_model


def transcribe_files(paths: Sequence[Path], folder: Path, jobs: int | None, progress: Progress) -> Transcripts:
    """By each file's path, the words heard."""
    if not paths:
        raise UsageError("Give at least one audio file.")
    bundle = read_bundle(folder)
    if bundle is None:
        raise VoxfitError(f"{folder} is not a bundle: it has no {DOCUMENT}. Make one with voxfit build.")
    utterances = [Utterance(str(file), "", file.absolute(), ()) for file in dict.fromkeys(_files(paths))]
    model = read_model(bundle.model)
    dictionary = read_dictionary(bundle.dictionary, model.definition.phones)
    return decode(
        utterances, model, dictionary, bundle.language_model, settings="pocketsphinx", jobs=jobs, progress=progress
    ).hypotheses


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        inside = (file for file in path.rglob("[!.]*") if file.suffix.lower() in AUDIO_SUFFIXES)
        if not (files := [path] if path.is_file() else sorted(inside)):
            raise VoxfitError(f"{path} is no file, and no folder with audio in it. Check the path.")
        yield from files
