"""Train, align, decode, compare and refine acoustic models with PocketSphinx.

`model` is a Sphinx model folder or a bundle, by default PocketSphinx's US English. `dict` and `lm` are a pronouncing
dictionary and a language model or grammar, by default the bundle's, or else the corpus's own.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Literal

from voxfit.fitting import Criterion, names_of
from voxfit.results import AlignedFrames, ComparedModels, Figures, ScoredWords, written_to
from voxfit_models.errors import UsageError
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.progress import Progress, silent
from voxfit_streams.outputs import OutputFile

__all__ = ["Recipe", "align", "decode", "experiment", "refine", "train"]

Part = Literal["train", "test"]
Settings = Literal["sphinxtrain", "pocketsphinx"]
OptionalPath = str | Path | None


def align(
    corpus: str | Path,
    *,
    out: OptionalPath = None,
    model: OptionalPath = None,
    part: Part = "train",
    dict: OptionalPath = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> AlignedFrames:
    """Label each frame of the audio with its senone, for `gmm.train`."""
    from voxfit.speech_inputs import SpeechInputs
    from voxfit_tools.frames.npz import save_archive
    from voxfit_tools.recognition.align import align
    from voxfit_tools.recognition.corpora.dictionary import as_text
    from voxfit_tools.recognition.corpora.inspection import audio_warnings

    inputs = SpeechInputs.open(corpus, model, dict).with_pronunciations(part)
    source, base = inputs.corpus, inputs.base
    utterances = source.utterances(part)
    output = OutputFile(out, inputs.files()) if out else None
    warnings = audio_warnings(utterances, base.sample_rate, base.highest_hz)
    alignment = align(utterances, base, source.dictionary(base), jobs=jobs, progress=progress)
    archive = alignment.archive()
    if output:
        with output.writing() as staging:
            save_archive(archive, staging)
    alignment.warn()
    supplied = Counter(word for each in utterances for word in each.words if word in source.added_words)
    document = {
        "archive": written_to(out),
        "utterances": len(utterances),
        "aligned": len(alignment.aligned),
        "frames": len(archive),
        "failed": alignment.failed,
        "missing_words": _commonest_first(alignment.missing_words + supplied),
        "guessed_words": as_text(source.added_words),
        "warnings": warnings,
    }
    return AlignedFrames(document, archive)


def decode(
    corpus: str | Path,
    *,
    out: OptionalPath = None,
    model: OptionalPath = None,
    part: Part = "test",
    dict: OptionalPath = None,
    lm: OptionalPath = None,
    settings: Settings | None = None,
    streaming: bool = False,
    jobs: int = -1,
    progress: Progress = silent,
) -> ScoredWords:
    """Recognise a part of a corpus, and score the result against its transcripts."""
    from voxfit.speech_inputs import SpeechInputs
    from voxfit_tools.recognition.corpora.audio import seconds
    from voxfit_tools.recognition.decode import decode, input_warnings, references, unhearable_words
    from voxfit_tools.recognition.scoring.transcripts import write_transcripts
    from voxfit_tools.recognition.word_errors import word_errors

    inputs = SpeechInputs.open(corpus, model, dict, lm)
    source, base = inputs.corpus, inputs.base
    utterances, words = source.utterances(part), source.dictionary(base)
    output = OutputFile(out, inputs.files()) if out else None
    said = references(utterances, base)
    # The stock model keeps its own language model, so that it is measured as it comes.
    with inputs.with_language_model() if model else nullcontext(source) as source:
        language_model = source.language_model()
        missing = unhearable_words(said, words, language_model)
        warnings = input_warnings(utterances, base, missing)
        decoding = decode(
            utterances,
            base,
            words,
            language_model,
            settings=settings or inputs.settings,
            streaming=streaming,
            jobs=jobs,
            progress=progress,
        )
    if output:
        with output.writing() as staging:
            write_transcripts(staging, decoding.hypotheses)
    errors = word_errors(said, decoding.hypotheses)
    work = {"utterances": len(utterances), "cpu_seconds": decoding.cpu_seconds}
    work["real_time_factor"] = decoding.cpu_seconds / sum(map(seconds, utterances))
    caveats = {"missing_words": _commonest_first(missing), "warnings": warnings}
    return ScoredWords({"hypotheses": written_to(out), **work, **errors.summary(), **caveats}, errors)


def experiment(
    corpus: str | Path,
    *,
    out: str | Path,
    model: OptionalPath = None,
    budget: int | None = None,
    criteria: str | Sequence[Criterion] | None = None,
    no_refine: bool = False,
    max_components: int = 32,
    seed: int = 0,
    dict: OptionalPath = None,
    lm: OptionalPath = None,
    settings: Settings | None = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> ComparedModels:
    """Make a model by every criterion, decode with each, and recommend one."""
    from voxfit.speech_inputs import SpeechInputs
    from voxfit_models.mixture.path import FitOptions
    from voxfit_tools.recognition.experiment.run import run_experiment
    from voxfit_tools.recognition.experiment.trainer import Plan

    names = Plan.criteria if criteria is None else names_of(criteria)
    fit = FitOptions(max_components=max_components, seed=seed)
    inputs = SpeechInputs.open(corpus, model, dict, lm).with_pronunciations()
    plan = Plan(names, not no_refine, budget, fit, settings or inputs.settings)
    with inputs.with_language_model() as source:
        found = run_experiment(source, inputs.base, Path(out), plan, jobs, progress)
    return ComparedModels(found.summary(), found)


def refine(
    corpus: str | Path,
    *,
    out: str | Path,
    model: OptionalPath = None,
    budget: int | None = None,
    seed: int = 0,
    dict: OptionalPath = None,
    lm: OptionalPath = None,
    recipe: Recipe | None = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> Figures:
    """Train a model that makes fewer word errors: a feature transform, new mixtures, then boosted MMI."""
    from voxfit.speech_inputs import SpeechInputs
    from voxfit_tools.recognition.corpora.dictionary import as_text
    from voxfit_tools.recognition.refine import refine

    inputs = SpeechInputs.open(corpus, model, dict, lm).with_pronunciations()
    with inputs.with_language_model() as source:
        refined = refine(
            source,
            inputs.base,
            Path(out),
            budget=budget,
            seed=seed,
            recipe=recipe or Recipe(),
            jobs=jobs,
            progress=progress,
        )
    figures = asdict(refined)
    return Figures({"model": str(figures.pop("folder")), **figures, "guessed_words": as_text(source.added_words)})


def train(
    corpus: str | Path,
    *,
    out: str | Path,
    max_bytes: int | str = "2MB",
    model: OptionalPath = None,
    dict: OptionalPath = None,
    lm: OptionalPath = None,
    sample_rate: int | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress = silent,
) -> Figures:
    """Train a small recogniser on recordings and their transcripts, and write it as a bundle."""
    from voxfit.speech_inputs import SpeechInputs
    from voxfit_tools.bundle.training import train_bundle

    if seed < 0 or jobs == 0 or jobs < -1:
        raise UsageError("`seed` must be 0 or more, and `jobs` at least 1, or -1 for every core.")
    limit, inputs = _byte_count(max_bytes), SpeechInputs.open(corpus, model, dict, lm)
    whole = train_bundle(
        inputs.corpus, inputs.base, model is not None, Path(out), limit, sample_rate, seed, jobs, progress
    )
    places = {"bundle": written_to(out), "model": written_to(Path(out) / "model")}
    headline = {"bytes": whole["sizes_in_bytes"]["model"], "held_out_wer": whole["held_out"]["wer"]}
    return Figures(places | headline | whole)


def _byte_count(size: int | str) -> int:
    units = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]i?|)b?", str(size).strip().lower())
    if not found:
        raise UsageError(f"`max_bytes` {size} is no size. Write it as in 2MB, 1.5MB, 800kB or 500000.")
    return int(Decimal(found[1]) * units[found[2]])


def _commonest_first(words: Counter[str]) -> dict[str, int]:
    return dict(words.most_common())
