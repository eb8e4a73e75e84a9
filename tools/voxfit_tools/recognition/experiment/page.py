"""The page and the table of a recognition experiment."""

from itertools import groupby

import numpy as np

from voxfit_models.mixture.criteria import CRITERIA
from voxfit_tools.pages.charts import Axis, Series, line_chart
from voxfit_tools.pages.figures import counted, interval, number, percent, size
from voxfit_tools.pages.page import render
from voxfit_tools.recognition.corpora.dictionary import as_text
from voxfit_tools.recognition.corpora.speakers import ENOUGH_SPEAKERS
from voxfit_tools.recognition.experiment.results import Experiment, Row
from voxfit_tools.recognition.scoring.bootstrap import RESAMPLES, Estimate

CONFUSIONS_SHOWN = 10
MEANINGS = {
    "base": "the model that you started from",
    "none": "no selection: as many components as the frames and --max-components allow",
    "fixed": "four components for each senone",
    "aic": "Akaike's information criterion",
    "aicc": "AIC, corrected for small samples",
    "bic": "the Bayesian information criterion",
    "cv": "five-fold cross-validation",
    "mbic": "BIC, with less penalty for senones that the decoder confuses",
    "dp": "a Dirichlet process",
    "refined": "a learned feature transform, then training for the margin between right and wrong sentences",
    "trained": "the same with states of its own, learnt from the recordings in several made-up voices too",
}


def difference(rate: Estimate) -> str:
    """In percentage points, with a star if the interval leaves out zero."""
    low, high = rate.difference_interval
    return f"{100 * rate.difference:+.2f} ({100 * low:+.1f} to {100 * high:+.1f}){'*' if rate.differs else ''}"


def summary_table(experiment: Experiment) -> tuple[list[str], list[list[str]]]:
    header = ["model", "Gaussians", "kB", "held-out WER", "test WER", "points from base", "decoding CPU-s"]
    return header, [
        [
            row.name,
            number(row.gaussians),
            number(round(row.bytes / 1000)),
            percent(row.held_out.wer),
            percent(row.test.rate.wer),
            "" if row.name == "base" else difference(row.test.rate),
            number(row.cost.cpu_seconds, 1),
        ]
        for row in experiment.rows
    ]


def verdict(experiment: Experiment) -> list[str]:
    """Which model to take, and how sure that is."""
    base, best = experiment.rows[0], experiment.recommended
    within = f" within {experiment.budget:,} Gaussians" if experiment.budget else ""
    held_out = experiment.held_out
    judges = counted(held_out.speakers, "held-out training speaker")
    if not held_out.new_voices:
        judges = "held-out utterances of the one training speaker"
    tied = [name for name in experiment.as_good if held_out.rates[name].wer == best.held_out.wer]
    if best is base:
        sentences = [f"Keep the base model: no model{within} makes fewer errors on {judges}."]
    else:
        change = "gain" if best.test.rate.difference < 0 else "loss"
        reason = f"it is the smallest of the models{within} that tie" if tied else f"it makes the fewest errors{within}"
        sentences = [
            f"Take the {best.name} model: {reason} on {judges}.",
            f"Its test WER is {percent(best.test.rate.wer)} in {size(best.bytes)}, against the base "
            f"model's {percent(base.test.rate.wer)} in {size(base.bytes)}."
            + (f" That {change} is more than chance explains." if best.test.rate.differs else ""),
        ]
    sentences.append(f"Streaming from a cold start, its test WER is {percent(best.streaming_wer)}.")
    if experiment.as_good:
        sentences.append(f"The held-out speech cannot tell it from {_named(experiment.as_good, experiment)}.")
    if held_out.new_voices and held_out.speakers < ENOUGH_SPEAKERS:
        sentences.append("So few speakers cannot tell which model suits new voices best. Add speakers to be sure.")
    if experiment.budget and base.gaussians > experiment.budget:
        sentences.append("The base model is over the budget, so it could not be chosen.")
    if alike := [row.name for row in experiment.rows[1:] if not row.test.rate.differs]:
        sentences.append(
            f"The test set, of {base.test.errors.words:,} words, cannot tell the base model from "
            f"{_named(alike, experiment)}."
        )
    return sentences + experiment.warnings


def _named(names: list[str], experiment: Experiment) -> str:
    return "any other" if len(names) == len(experiment.rows) - 1 else f"these: {', '.join(names)}"


def experiment_report(experiment: Experiment) -> str:
    rows = experiment.rows
    confusions = experiment.recommended.test.errors.confusions(CONFUSIONS_SHOWN)
    # Eight more colours could not be told apart, and the table gives each criterion's size.
    groups = groupby(rows, key=lambda row: "criteria" if row.name in CRITERIA else row.name)
    points = [_points(name, list(members)) for name, members in groups]
    sizes, rates = zip(*_frontier(rows), strict=True)
    return render(
        "recognition.html",
        experiment=experiment,
        verdict=verdict(experiment),
        meanings=MEANINGS,
        resamples=RESAMPLES,
        test=[_rates(row, row.test.rate) for row in rows],
        costs=[
            [
                row.name,
                size(row.bytes),
                size(row.cost.memory_bytes) if row.cost.memory_bytes else "–",
                number(row.cost.real_time_factor, 4),
                percent(row.test.rate.wer),
                percent(row.streaming_wer),
            ]
            for row in rows
        ],
        speakers=[
            [row["speaker"], number(row["words"]), *(percent(row[key]) for key in ("wer", "streaming_wer", "base_wer"))]
            for row in experiment.by_speaker
        ],
        guesses=[[word, " / ".join(sounds)] for word, sounds in as_text(experiment.guessed_words).items()],
        held_out=[_rates(row, row.held_out) for row in rows],
        train=[_rates(row, row.train.rate) for row in rows],
        overview=[
            [
                row.name,
                number(row.average_components, 2),
                *(percent(rate) for part in (row.train, row.test) for rate in (part.errors.accuracy, part.rate.wer)),
                number(row.normalised_likelihood, 4),
            ]
            for row in rows
        ],
        size_chart=line_chart(
            [*points, Series("best by size", sizes, rates, dots=False)],
            Axis("Size in kB", zero=True),
            Axis("Test WER", percent=True),
            rules=[(rows[0].test.rate.wer, "base")],
        ),
        concentration=_concentration(experiment),
        confusions=[[said or "(inserted)", heard or "(deleted)", number(times)] for said, heard, times in confusions],
    )


def _points(name: str, rows: list[Row]) -> Series:
    rates = [row.test.rate for row in rows]
    sizes = [row.bytes / 1000 for row in rows]
    return Series(name, sizes, [rate.wer for rate in rates], [rate.interval for rate in rates], line=False)


def _frontier(rows: list[Row]) -> list[tuple[float, float]]:
    """Size in kB and test WER of each model that no smaller one matches."""
    points = sorted((row.bytes / 1000, row.test.rate.wer) for row in rows)
    return [(kb, wer) for at, (kb, wer) in enumerate(points) if all(wer < other for _, other in points[:at])]


def _rates(row: Row, rate: Estimate) -> list[str]:
    against_base = "" if row.name == "base" else difference(rate)
    return [row.name, number(row.gaussians), percent(rate.wer), interval(rate.interval), against_base]


def _concentration(experiment: Experiment) -> dict[str, object] | None:
    """How much of the misclassification falls on the worst senones."""
    if experiment.misclassified is None or not experiment.misclassified.any():
        return None
    totals = experiment.misclassified.sum(axis=1)
    worst_first = np.sort(totals[np.union1d(experiment.senones, np.flatnonzero(totals))])[::-1]
    shares = np.concatenate([[0], worst_first.cumsum() / totals.sum()])
    senones = np.linspace(0, 1, len(shares))
    curves = [
        Series("misclassified", senones.tolist(), shares.tolist(), dots=False),
        Series("if spread evenly", [0, 1], [0, 1], dots=False),
    ]
    axes = Axis("Senones, worst first", percent=True), Axis("Share of all misclassifications", percent=True)
    return {
        "frames": int(totals.sum()) // 2,
        "worst_tenth": float(np.interp(0.1, senones, shares)),
        "chart": line_chart(curves, *axes),
    }
