"""Align, fit, export, decode, score and report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.likelihood import frame_log_likelihoods
from voxfit_models.progress import Progress, silent
from voxfit_tools.recognition.align import nothing_aligned, warn_of_failures
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpora.inspection import audio_warnings
from voxfit_tools.recognition.corpora.speakers import check_apart, check_speakers_known, sample_of
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import input_warnings, references, unhearable_words
from voxfit_tools.recognition.experiment.held_out import judge_on_held_out
from voxfit_tools.recognition.experiment.output import experiment_folder, publish
from voxfit_tools.recognition.experiment.results import Experiment, Row, Score
from voxfit_tools.recognition.experiment.steps import Steps
from voxfit_tools.recognition.experiment.trainer import Plan, Trainer
from voxfit_tools.recognition.scoring.bootstrap import estimates
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import model_files, read_model
from voxfit_tools.recognition.train.folder import folder_bytes
from voxfit_tools.recognition.word_errors import word_errors

EVERYTHING = Plan()
TRAINING_SECONDS = 300
"""Of the training set that each model decodes. That shows how far a model overfits, and no choice rests on it."""


def run_experiment(
    corpus: Corpus, base: SphinxModel, out: Path, plan: Plan = EVERYTHING, jobs: int = -1, progress: Progress = silent
) -> Experiment:
    """Write models, hypotheses, `results.json` and `report.html` to `out`. A second run reuses `out/work`."""
    out = out.absolute()
    train, test = corpus.utterances("train"), corpus.utterances("test")
    for part, utterances in (("train", train), ("test", test)):
        if not any(references(utterances, base).values()):
            raise VoxfitError(f"The transcripts of the {part} part of {corpus.folder} hold no words.")
    output = experiment_folder(out, plan, [*model_files(base.folder), *corpus.text_files()])
    steps = Steps(out / "work", corpus, base, plan.settings, jobs, progress)
    check_speakers_known(train, corpus.folder)
    check_apart(train, test)
    unhearable = unhearable_words(references(test, base), steps.dictionary, corpus.language_model())
    warnings = input_warnings(test, base, unhearable)
    if familiar := {each.speaker for each in train} & {each.speaker for each in test}:
        warnings.append(f"Test speakers who also speak in training: {len(familiar):,}. New voices will fare worse.")
    warnings += audio_warnings(train, base.sample_rate, base.highest_hz)
    steps.folder.mkdir(parents=True, exist_ok=True)
    # The short steps that meet every input come first, so that bad input is found early.
    test_frames, failed = steps.aligned(test, "Aligning the test set")
    steps.decoded(test, base.folder, "Decoding the test set with base")
    frames, failed_in_train = steps.aligned(train, "Aligning the training set")
    if frames is None:
        raise nothing_aligned(failed_in_train)
    failed = failed_in_train | failed
    warn_of_failures(failed)
    trainer = Trainer(steps, plan, train, frames, "the training set")
    senones = trainer.senones
    if plan.budget is not None and plan.budget < len(senones):
        raise UsageError(f"`budget` must be at least {len(senones)}: one Gaussian for each senone that has frames.")

    folders = {"base": base.folder} | {name: trainer.model(name) for name in plan.names}
    on_train = _scores(steps, folders, sample_of(train, TRAINING_SECONDS), "training speech")
    held_out = judge_on_held_out(trainer)
    on_test = _scores(steps, folders, test, "the test set")
    likelihoods = {} if test_frames is None else _normalised_likelihoods(trainer, folders, steps.scored(test_frames))
    rows = {}
    for name, folder in folders.items():
        model = read_model(folder)
        counted = np.arange(len(model.weights)) if name == "trained" else senones  # It has senones of its own.
        rows[name] = Row(
            name,
            base.folder if name == "base" else out / "models" / name,
            model.gaussians(counted),
            float(model.components[counted].mean()),
            on_train[name],
            on_test[name],
            held_out.rates[name],
            likelihoods.get(name),
            folder_bytes(folder),
        )
    best = rows[held_out.best({name: row.gaussians for name, row in rows.items()}, plan.budget)]
    # Streaming costs a further decoding, so it is measured for the models that someone would ship.
    for name in {"base", best.name, "trained"} & rows.keys():
        heard = steps.decoded(test, folders[name], f"Streaming the test set to {name}", streaming=True).hypotheses
        rows[name] = replace(rows[name], streaming=word_errors(references(test, base), heard))
    misclassified = trainer.misclassified if "mbic" in plan.criteria else None
    experiment = Experiment(
        corpus.folder.absolute(),
        base.folder,
        plan.budget,
        [*rows.values()],
        rows[best.name],
        held_out,
        senones,
        misclassified,
        failed,
        warnings,
        test,
        corpus.added_words,
    )
    publish(experiment, folders, output)
    return experiment


def _scores(steps: Steps, folders: Mapping[str, Path], utterances: Sequence[Utterance], part: str) -> dict[str, Score]:
    decodings = [
        steps.decoded(utterances, folder, f"Decoding {part} with {name} ({place} of {len(folders)})")
        for place, (name, folder) in enumerate(folders.items(), 1)
    ]
    said = references(utterances, steps.base)
    errors = [word_errors(said, decoding.hypotheses) for decoding in decodings]
    rates = estimates(
        errors[0].utterance_words,
        np.array([each.utterance_errors for each in errors]),
        [each.speaker for each in utterances],
    )
    length = sum(map(seconds, utterances))
    return {
        name: Score(own, rate, decoding.cpu_seconds, decoding.cpu_seconds / length, decoding.memory_bytes or None)
        for name, own, rate, decoding in zip(folders, errors, rates, decodings, strict=True)
    }


def _normalised_likelihoods(trainer: Trainer, folders: Mapping[str, Path], test: FrameArchive) -> dict[str, float]:
    def log_likelihood(folder: Path) -> float:
        return float(frame_log_likelihoods(read_model(folder).mixtures(), test.frames, test.senones).sum())

    unselected = log_likelihood(trainer.model("none"))
    # A refined or trained model scores other features, and a tied one mixes each stream apart.
    apart = {"refined", "trained"} if trainer.steps.base.continuous else {"refined", "trained", "base"}
    return {name: unselected / log_likelihood(folder) for name, folder in folders.items() if name not in apart}
