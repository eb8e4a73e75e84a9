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
from voxfit_tools.recognition.experiment.held_out import HeldOut, judge_on_held_out
from voxfit_tools.recognition.experiment.output import experiment_folder, publish
from voxfit_tools.recognition.experiment.results import Cost, Experiment, Row, Score
from voxfit_tools.recognition.experiment.steps import Steps
from voxfit_tools.recognition.experiment.trainer import Plan, Trainer
from voxfit_tools.recognition.scoring.bootstrap import estimates
from voxfit_tools.recognition.scoring.transcripts import Transcripts
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.workers import start_workers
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
    check_speakers_known(train, corpus.folder)
    check_apart(train, test)
    with start_workers(train, jobs, f"the models in {out / 'work'}") as workers:
        steps = Steps(out / "work", corpus, base, plan.settings, jobs, progress, workers)
        experiment, folders = _compare(steps, plan, train, test)
    publish(experiment, folders, output)
    return experiment


def _compare(
    steps: Steps, plan: Plan, train: Sequence[Utterance], test: Sequence[Utterance]
) -> tuple[Experiment, dict[str, Path]]:
    """Also where each row's model lies until it is published."""
    base, warnings = steps.base, _warnings(steps, train, test)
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
    held_out = judge_on_held_out(trainer)
    rows = _rows(trainer, folders, held_out, test, test_frames)
    best = held_out.best({name: row.gaussians for name, row in rows.items()}, plan.budget)
    # Streaming costs a further decoding, so it is measured for the models that someone would ship.
    for name in {"base", best, "trained"} & rows.keys():
        heard = steps.decoded(test, folders[name], f"Streaming the test set to {name}", streaming=True).hypotheses
        rows[name] = replace(rows[name], streaming=word_errors(references(test, base), heard))
    return Experiment(
        steps.corpus.folder.absolute(),
        base.folder,
        plan.budget,
        [*rows.values()],
        rows[best],
        held_out,
        senones,
        trainer.misclassified if "mbic" in plan.criteria else None,
        failed,
        warnings,
        test,
        steps.corpus.added_words,
    ), folders


def _warnings(steps: Steps, train: Sequence[Utterance], test: Sequence[Utterance]) -> list[str]:
    base = steps.base
    unhearable = unhearable_words(references(test, base), steps.dictionary, steps.corpus.language_model())
    warnings = input_warnings(test, base, unhearable)
    if familiar := {each.speaker for each in train} & {each.speaker for each in test}:
        warnings.append(f"Test speakers who also speak in training: {len(familiar):,}. New voices will fare worse.")
    return warnings + audio_warnings(train, base.sample_rate, base.highest_hz)


def _rows(
    trainer: Trainer,
    folders: Mapping[str, Path],
    held_out: HeldOut,
    test: Sequence[Utterance],
    test_frames: FrameArchive | None,
) -> dict[str, Row]:
    steps, sample = trainer.steps, sample_of(trainer.utterances, TRAINING_SECONDS)
    turns = {f"{name} ({place} of {len(folders)})": folders[name] for place, name in enumerate(folders, 1)}
    heard = [steps.heard(sample, folder, f"Decoding training speech with {turn}") for turn, folder in turns.items()]
    decodings = [steps.decoded(test, folder, f"Decoding the test set with {turn}") for turn, folder in turns.items()]
    on_train, on_test = _scores(sample, heard, steps.base), _scores(test, [d.hypotheses for d in decodings], steps.base)
    likelihoods = {} if test_frames is None else _normalised_likelihoods(trainer, folders, steps.scored(test_frames))
    rows, test_seconds = {}, sum(map(seconds, test))
    for at, (name, folder) in enumerate(folders.items()):
        model, spent = read_model(folder), decodings[at].cpu_seconds
        counted = np.arange(len(model.weights)) if name == "trained" else trainer.senones  # It has senones of its own.
        rows[name] = Row(
            name,
            folder if name == "base" else steps.folder.parent / "models" / name,
            model.gaussians(counted),
            float(model.components[counted].mean()),
            on_train[at],
            on_test[at],
            Cost(spent, spent / test_seconds, decodings[at].memory_bytes or None),
            held_out.rates[name],
            likelihoods.get(name),
            folder_bytes(folder),
        )
    return rows


def _scores(utterances: Sequence[Utterance], heard: Sequence[Transcripts], base: SphinxModel) -> list[Score]:
    errors = [word_errors(references(utterances, base), hypotheses) for hypotheses in heard]
    table, speakers = np.array([each.utterance_errors for each in errors]), [each.speaker for each in utterances]
    return list(map(Score, errors, estimates(errors[0].utterance_words, table, speakers), strict=True))


def _normalised_likelihoods(trainer: Trainer, folders: Mapping[str, Path], test: FrameArchive) -> dict[str, float]:
    def log_likelihood(folder: Path) -> float:
        return float(frame_log_likelihoods(read_model(folder).mixtures(), test.frames, test.senones).sum())

    unselected = log_likelihood(trainer.model("none"))
    # A refined or trained model scores other features, and a tied one mixes each stream apart.
    apart = {"refined", "trained"} if trainer.steps.base.continuous else {"refined", "trained", "base"}
    return {name: unselected / log_likelihood(folder) for name, folder in folders.items() if name not in apart}
