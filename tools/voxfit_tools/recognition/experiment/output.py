"""The files in an experiment's folder."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from voxfit_models.mixture.criteria import CRITERIA
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.frames.error_counts import COLUMNS
from voxfit_tools.recognition.experiment.page import experiment_report
from voxfit_tools.recognition.experiment.results import Experiment
from voxfit_tools.recognition.experiment.trainer import Plan
from voxfit_tools.recognition.scoring.transcripts import write_transcripts
from voxfit_tools.recognition.sphinx_model import MODEL_FILES


def experiment_folder(out: Path, plan: Plan, inputs: Sequence[Path]) -> OutputFolder:
    return OutputFolder(out, OutputKind("experiment", _file_names(plan), _find_unrecorded), inputs)


def _file_names(plan: Plan) -> tuple[str, ...]:
    models = [f"models/{name}/{file}" for name in plan.names for file in MODEL_FILES]
    hypotheses = [f"hypotheses/{name}.{part}.trn" for name in ("base", *plan.names) for part in ("train", "test")]
    errors = ["senone_errors.csv"] if "mbic" in plan.criteria else []
    return ("results.json", "report.html", *errors, *models, *hypotheses)


def _find_unrecorded(folder: Path) -> list[Path]:
    """Such a folder is known by its results.json, whose rows tell which files were written."""
    try:
        document = json.loads((folder / "results.json").read_bytes())
        names = [row["name"] for row in document["results"] if "held_out_wer_interval" in row]
    except OSError, ValueError, KeyError, TypeError:
        return []
    plan = Plan([name for name in names if name in CRITERIA], "refined" in names)
    files = [folder / name for name in _file_names(plan) if "trained" not in name]  # That row is newer.
    return [file for file in files if names and file.is_file()]


def publish(experiment: Experiment, folders: Mapping[str, Path], output: OutputFolder) -> None:
    with output.writing() as staging:
        (staging / "hypotheses").mkdir()
        for row in experiment.rows:
            if row.name != "base":
                shutil.copytree(folders[row.name], staging / "models" / row.name)
            for part, score in (("train", row.train), ("test", row.test)):
                write_transcripts(staging / "hypotheses" / f"{row.name}.{part}.trn", score.errors.hypotheses)
        if experiment.misclassified is not None:
            table = np.column_stack([experiment.senones, experiment.misclassified[experiment.senones]])
            np.savetxt(staging / "senone_errors.csv", table, "%d", ",", header=",".join(COLUMNS), comments="")
        (staging / "results.json").write_text(json.dumps(experiment.summary(), indent=2))
        (staging / "report.html").write_text(experiment_report(experiment), encoding="utf-8")
