"""The jobs that make a whole recogniser and use it."""

import logging
from collections.abc import Iterable
from pathlib import Path

from voxfit.results import Figures
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress, silent

MOST_VARIANTS = 20


def pronounce(words: str | Path | Iterable[str], *, base: str | Path | None = None, variants: int = 1) -> Figures:
    """Pronounce a file or a list of words: as the dictionary `base` has them, or else as it suggests."""
    from voxfit_models.vocabulary.spelling import canonical
    from voxfit_streams.words.word_lists import read_word_list
    from voxfit_tools.bundle.folder import read_bundle, stock_recogniser
    from voxfit_tools.bundle.pronouncing import pronounce_words, read_any_dictionary
    from voxfit_tools.recognition.text import some

    if not 1 <= variants <= MOST_VARIANTS:
        raise UsageError(f"`variants` must be from 1 to {MOST_VARIANTS}.")
    wanted = read_word_list(Path(words)) if isinstance(words, str | Path) else canonical(" ".join(words)).split()
    bundle = read_bundle(base) if base else stock_recogniser()
    dictionary = read_any_dictionary(bundle.dictionary if bundle else Path(base or ""))
    said = pronounce_words(wanted, dictionary, variants, least_share=0)
    if left_out := [word for word in wanted if word not in said]:
        if not said:
            raise VoxfitError(f"Cannot pronounce {some(left_out)}. Give a `base` dictionary that has these letters.")
        logging.getLogger(__name__).warning(f"left out {some(left_out)}: the dictionary has no such letters.")
    results = [
        {"word": word, "variant": variant, "phones": " ".join(phones), "guessed": word not in dictionary}
        for word, pronunciations in said.items()
        for variant, phones in enumerate(pronunciations, 1)
    ]
    return Figures({"results": results, "left_out": left_out})


def transcribe(
    audio: str | Path | Iterable[str | Path],
    *,
    bundle: str | Path,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Figures:
    """Recognise audio files, or folders of them, with a bundle."""
    from voxfit_tools.bundle.transcribing import transcribe_files

    given = [Path(audio)] if isinstance(audio, str | Path) else list(map(Path, audio))
    heard = transcribe_files(given, Path(bundle), jobs, progress)
    return Figures({"results": [{"audio": file, "text": " ".join(words)} for file, words in heard.items()]})
