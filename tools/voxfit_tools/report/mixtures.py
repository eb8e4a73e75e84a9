"""The table, plots and page of `voxfit gmm compare`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxfit_models.mixture.comparison import Comparison
from voxfit_models.mixture.criteria import CRITERIA, Selection
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.frames.npz import save_model
from voxfit_tools.pages.charts import Axis, Series, line_chart
from voxfit_tools.pages.page import render

CURVE_POINTS = 10
PAGE_FILES = ("report.html", "results.json", "likelihood.svg", "sizes.svg")


def _find_unrecorded(folder: Path) -> list[Path]:
    """Such a folder is known by its results.json, whose rows name its models."""
    try:
        rows = json.loads((folder / "results.json").read_bytes())["results"]
        names = [row["criterion"] for row in rows if "test_log_likelihood" in row]
    except OSError, ValueError, KeyError, TypeError:
        return []
    files = [*PAGE_FILES, *(f"models/{name}.npz" for name in CRITERIA if name in names)]
    return [folder / name for name in files if names and (folder / name).is_file()]


COMPARISON = OutputKind("comparison", PAGE_FILES, _find_unrecorded)


def table(results: Sequence[Mapping[str, Any]]) -> tuple[list[str], list[list[str]]]:
    header = ["criterion", "Gaussians", "per senone", "log-likelihood per frame", "held out"]
    rows = []
    for result in results:
        row = [result["criterion"], f"{result['gaussians']:,}", f"{result['average_components']:.2f}"]
        parts = [part for part in ("", "test_") if f"{part}frames" in result]
        rows.append(row + [f"{result[f'{part}log_likelihood'] / result[f'{part}frames']:.3f}" for part in parts])
    return header[: len(rows[0])], rows


def write_report(comparison: Comparison, output: OutputFolder, jobs: int = -1) -> None:
    """Write report.html, its two plots, results.json, and each criterion's model under models/."""
    results: list[Any] = comparison.results
    charts = {"likelihood": _likelihood_chart(comparison, jobs), "sizes": _size_chart(comparison)}
    header, rows = table(results)
    best = max(results, key=lambda result: result["test_log_likelihood"])
    with output.writing() as staging:
        page = render("mixtures.html", header=header, rows=rows, results=results, best=best, **charts)
        (staging / "report.html").write_text(page, encoding="utf-8")
        (staging / "results.json").write_text(json.dumps({"results": results}, indent=2) + "\n")
        for name, chart in charts.items():
            (staging / f"{name}.svg").write_text(chart, encoding="utf-8")
        for name, model in comparison.models.items():
            save_model(model, staging / "models" / f"{name}.npz")


def _likelihood_chart(comparison: Comparison, jobs: int) -> str:
    largest = comparison.paths.select(Selection("none"), comparison.base)
    sizes, budgets = _steps(1, largest.components.max()), _steps(len(largest.senones), largest.gaussians)
    curves = {
        "one size for all": [Selection("fixed", size) for size in sizes],
        "shared budget": [Selection("none", budget=budget) for budget in budgets],
    }
    results: list[Any] = comparison.results
    series = [
        Series(one["criterion"], [one["gaussians"]], [one["test_log_likelihood"] / one["test_frames"]], line=False)
        for one in results
    ]
    for name, selections in curves.items():
        gaussians, likelihoods = zip(*comparison.curve(selections, jobs), strict=True)
        series.append(Series(name, gaussians, likelihoods, dots=False))
    return line_chart(series, Axis("Gaussians", log=True), Axis("held-out log-likelihood"))


def _size_chart(comparison: Comparison) -> str:
    senones = np.array([*comparison.paths.by_senone])
    frames = np.array([path.frames for path in comparison.paths.by_senone.values()])
    _, octaves, members = np.unique(np.log2(frames).astype(int), return_inverse=True, return_counts=True)

    def averages(values: np.ndarray) -> list[float]:
        return (np.bincount(octaves, values) / members).tolist()

    series = [
        Series(name, averages(frames), averages(model.components[model.places(senones)]))
        for name, model in comparison.models.items()
    ]
    return line_chart(series, Axis("a senone's training frames", log=True), Axis("components", zero=True))


def _steps(low: int, high: int) -> list[int]:
    return np.unique(np.geomspace(low, high, CURVE_POINTS).round().astype(int)).tolist()
