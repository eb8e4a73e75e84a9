"""The steps of `voxfit speech refine`: align, transform, choose sizes, widen the margin, export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.margin.mmi import MarginTrainer
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.margin.pauses import cut_at_pauses
from voxfit_models.mixture.margin.pieces import Pieces
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.sizes import fit_mixtures
from voxfit_models.mixture.margin.transform import learn_transform
from voxfit_models.mixture.margin.tying import Tying
from voxfit_models.progress import Progress, silent
from voxfit_streams.outputs import OutputFolder
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.backoff import backoff_gaussians
from voxfit_tools.recognition.corpora.inspection import audio_warnings
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import references
from voxfit_tools.recognition.refine.search_space import hmms_of, language_of, read_unigrams
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import MODEL, export_model, model_files

DEFAULT_RECIPE = Recipe()


@dataclass(frozen=True)
class Refined:
    """Where a refined model is, and its size."""

    folder: Path
    gaussians: int
    """On the senones that have frames."""
    senones: int
    """How many have frames."""
    rare_senones: int
    """Of those, how many have too few for a mixture of their own."""
    dimensions: int
    utterances: int
    objectives: list[float]
    """Before each pass: boosted MMI per frame, up to a constant."""


def refine(
    corpus: Corpus,
    base: SphinxModel,
    out: Path,
    *,
    budget: int | None = None,
    seed: int = 0,
    recipe: Recipe = DEFAULT_RECIPE,
    jobs: int = -1,
    progress: Progress = silent,
) -> Refined:
    """Train on the corpus's training part, and write a model folder for stock PocketSphinx."""
    if seed < 0 or (budget is not None and budget < 1):
        raise UsageError("`budget` must be at least 1, and `seed` at least 0.")
    utterances, dictionary = corpus.utterances("train"), corpus.dictionary(base)
    unigrams = read_unigrams(corpus.language_model(), dictionary)
    OutputFolder(out, MODEL, [*model_files(base.folder), *corpus.text_files()])  # Fails before the work, not after.
    audio_warnings(utterances, base.sample_rate, base.highest_hz)
    alignment = align(utterances, base, dictionary, raw=True, jobs=jobs, progress=progress)
    archive = alignment.archive()
    alignment.warn()
    del alignment  # A second copy of the frames.
    return refine_aligned(
        archive,
        corpus,
        base,
        out,
        budget=budget,
        seed=seed,
        recipe=recipe,
        jobs=jobs,
        progress=progress,
        unigrams=unigrams,
    )


def refine_aligned(
    archive: FrameArchive,
    corpus: Corpus,
    base: SphinxModel,
    out: Path,
    *,
    budget: int | None = None,
    seed: int = 0,
    recipe: Recipe = DEFAULT_RECIPE,
    jobs: int = -1,
    progress: Progress = silent,
    unigrams: dict[str, float] | None = None,
) -> Refined:
    """Train on some or all training utterances, as `align(..., raw=True)` gave them."""
    dictionary = corpus.dictionary(base)
    unigrams = unigrams or read_unigrams(corpus.language_model(), dictionary)
    transcripts = _transcripts(archive, corpus, base)
    frame_counts = np.bincount(archive.senones, minlength=base.definition.senone_count)
    tying = Tying(frame_counts, base.definition.phone_states, archive.dimensions)
    tying.check(budget)

    used = np.flatnonzero(tying.frames)

    progress("Learning the transform", 0, 1)
    with threadpool_limits(1):  # The matrices are small, and the result must not depend on the cores.
        transform = learn_transform(archive.frames, archive.senones, recipe.dimensions).astype(np.float32)
        archive = replace(archive, frames=archive.frames @ transform.T)
    fitted = fit_mixtures(archive, tying, budget, base.gaussians(used), recipe, seed, jobs, progress)
    model = tying.completed(fitted, backoff_gaussians(base, archive, transform))

    progress("Building graphs", 0, 1)
    language, phones = language_of(base, dictionary, unigrams, transcripts), base.definition.senone_phones[tying.kept]
    lengths, said = zip(*_pieces(archive, transcripts, base, language), strict=True)
    pieces = FrameArchive(archive.frames, tying.numbers[archive.senones], utterance_lengths=np.array(lengths))
    trainer = MarginTrainer.prepare(Pieces.of(pieces, said), phones, language, hmms_of(base, tying.numbers), recipe)
    objectives = []
    for objective, improved in trainer.passes(model, tying.common[tying.kept], seed, jobs):
        model = improved
        objectives.append(objective)
        progress("Widening the margin", len(objectives), recipe.passes)

    whole = tying.untied(model)
    export_model(whole, base, out, transform)
    sizes = int(whole.components[used].sum()), len(used), len(used) - int(tying.common.sum())
    return Refined(out.absolute(), *sizes, whole.dimensions, len(transcripts), objectives)


def _transcripts(archive: FrameArchive, corpus: Corpus, base: SphinxModel) -> list[tuple[str, ...]]:
    said = references(corpus.utterances("train"), base)
    if archive.utterance_ids is None or not said.keys() >= set(archive.utterance_ids.tolist()):
        raise VoxfitError(f"{archive.name} must name its utterances, all from the training part of {corpus.folder}.")
    return [said[name] for name in archive.utterance_ids.tolist()]


def _pieces(
    archive: FrameArchive, transcripts: Sequence[Sequence[str]], base: SphinxModel, language: Language
) -> Iterator[tuple[int, Sequence[str]]]:
    assert archive.utterance_lengths is not None
    names, states = np.array(base.definition.phones)[base.definition.senone_phones], base.definition.phone_states
    for words, senones in zip(transcripts, np.split(archive.senones, archive.utterance_lengths.cumsum()), strict=False):
        yield from cut_at_pauses(words, names[senones], states[senones], language)
