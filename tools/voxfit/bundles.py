"""The jobs that make a whole recogniser and use it."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from voxfit.keywords import JobSettings, SecurityKeywords, VocabularyKeywords
from voxfit.results import Figures, written_to
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress, silent

if TYPE_CHECKING:
    from voxfit_streams.kafka.results import PublishedPhrases
    from voxfit_streams.logs.sources import Logs

MOST_VARIANTS = 20
HIGHEST_ORDER = 5
"""PocketSphinx loads no higher one."""


class BuildKeywords(VocabularyKeywords, SecurityKeywords, total=False):
    """How to read logs, or how to log in to Kafka."""


def build(
    logs: "Logs | None" = None,
    *,
    out: str | Path,
    train: str | None = None,
    model: str | Path | None = None,
    base: str | Path | None = None,
    base_lm: str | Path | None = None,
    pronunciations: str | Path | None = None,
    text: str | Path | Sequence[str | Path] = (),
    words: int | None = None,
    order: int = 3,
    brokers: str | None = None,
    app_id: str | None = None,
    allow_incomplete: bool = False,
    progress: Progress = silent,
    **keywords: Unpack[BuildKeywords],
) -> Figures:
    """Build a whole recogniser from logs, a table or the Kafka workers' counts, and write it to `out` as a bundle."""
    from voxfit.vocabulary_results import input_files
    from voxfit_streams.cleaning.reader import CleanReader
    from voxfit_streams.crews.hiring import crew_on
    from voxfit_streams.replay.phrases import read_phrases
    from voxfit_streams.replay.trials import parse_window
    from voxfit_streams.words.options import read_lists
    from voxfit_tools.bundle.building import build_bundle
    from voxfit_tools.bundle.changes import Earlier
    from voxfit_tools.bundle.folder import bundle_output
    from voxfit_tools.bundle.ingredients import Ingredients, Sources
    from voxfit_tools.bundle.lexicon import Admission
    from voxfit_tools.bundle.published import Published

    security = {name: value for name, value in keywords.items() if name in SecurityKeywords.__annotations__}
    settings = JobSettings.of({name: value for name, value in keywords.items() if name not in security})
    (rules, options, cleaning, crew_options), window = settings, parse_window(train) if train else None
    if (logs is None) != bool(brokers) or bool(brokers) != bool(app_id):
        raise UsageError("Give either logs, or `brokers` and `app_id`.")
    if brokers and (train or settings != JobSettings.of({"block": cleaning.block})):
        raise UsageError(
            "With `brokers`, the workers choose the days and the rules. Of those options, only `block` applies."
        )
    if not 1 <= order <= HIGHEST_ORDER:
        raise UsageError(f"`order` must be from 1 to {HIGHEST_ORDER}.")
    if words is not None and words < 1:
        raise UsageError("`words` must be at least 1.")
    sources = Sources.of(model, base, base_lm, pronunciations, [text] if isinstance(text, str | Path) else text)
    output = bundle_output(out, [*sources.paths, *input_files(logs, cleaning.rewrite, cleaning.block)])
    earlier, lists = Earlier.read(output.folder), read_lists((), cleaning.rewrite, cleaning.block)
    if brokers and app_id:
        fetched = _fetch(
            app_id, bool(earlier and earlier.is_complete and not allow_incomplete), brokers=brokers, **security
        )
        rules = fetched.result.rules if fetched.result.has_cookies else fetched.result.rules.without_cookies()
        parts = Ingredients.read(sources, rules, lists, order)
        published = Published.of_workers(fetched, Admission.of(rules, earlier).to_stay, order)
    else:
        with crew_on(crew_options) as crew:
            reader = CleanReader(logs, options, cleaning, crew)
            rules = rules if reader.has_cookies else rules.without_cookies()
            parts, lowest = Ingredients.read(sources, rules, lists, order), Admission.of(rules, earlier).to_stay
            published = Published.of_log(read_phrases(reader, rules, parts.lists, window, lowest, order, progress))
    document = build_bundle(output, published, parts, rules, earlier, order, words, progress)
    return Figures({"bundle": written_to(out), **document})


def pronounce(
    words: str | Path | Iterable[str], *, base: str | Path | None = None, variants: int = 1, language: str = "en"
) -> Figures:
    """Pronounce a file or a list of words: as the dictionary `base` has them, or else as it suggests."""
    from voxfit_models.vocabulary.rules import Rules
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
    said = pronounce_words(wanted, dictionary, variants, language=Rules(language=language).language, least_share=0)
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


def _fetch(app_id: str, must_be_complete: bool, **connection: Any) -> "PublishedPhrases":
    from voxfit_streams.kafka.connection import Connection
    from voxfit_streams.kafka.results import fetch_phrases

    fetched = fetch_phrases(Connection(**connection), app_id)
    if fetched.reasons and must_be_complete:
        raise VoxfitError(
            f"The counts of {fetched.window} are incomplete, so the complete bundle was kept. "
            f"{' '.join(fetched.reasons)} To replace it anyway, pass `allow_incomplete`."
        )
    return fetched
