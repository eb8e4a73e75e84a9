"""The list of commands, and how errors become exit statuses."""

import gc
import importlib.metadata
import logging
import os
import sys
import threading
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from voxfit.cli.terminal import StandardErrorLog, with_flags
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.native.allocator import share_one_heap

INTERRUPTED = 130
READ_LOGS_ON_THREADS = {"replay", "study", "check", "build"}

# Command: (where it lives under voxfit.cli, its line in the list). Only the one that runs is imported.
COMMANDS = {
    "demo": ("vocabulary:demo", "Make up a log, study it and build a recogniser."),
    "replay": ("vocabulary:replay", "Build vocabularies from recorded logs and score later days."),
    "study": ("vocabulary:study", "Recommend a vocabulary to ship, and how often to refresh it."),
    "check": ("vocabulary:check", "Score an existing word list or lexicon on recorded logs."),
    "build": ("bundles:build", "Build a whole recogniser from query logs."),
    "pronounce": ("bundles:pronounce", "Print pronunciations for any words."),
    "transcribe": ("bundles:transcribe", "Recognise audio files with a bundle."),
    "worker": ("kafka:worker", "Run the study continuously on a Kafka topic."),
    "publish": ("kafka:publish", "Send recorded logs to a Kafka topic."),
    "results": ("kafka:results", "Fetch the workers' rates and vocabularies."),
    "status": ("kafka:status", "Show the workers' lag, open days, and late and rejected events."),
    "gmm": ("gmm:app", "Choose each senone's mixture size from frame archives."),
    "speech": ("speech:app", "Train, align, decode, compare and refine models with PocketSphinx."),
    "wer": ("wer:wer", "Score hypotheses against references."),
}


def build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="voxfit",
        help="Size a speech recogniser's vocabulary and acoustic model from your own data.\n\nExample: voxfit demo",
        version=lambda: importlib.metadata.version("voxfit"),
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_none",
    )
    for place, (name, (target, summary)) in enumerate(COMMANDS.items()):
        # The summary spares the list an import, but would hide the command's own help.
        listed = {} if name in arguments[:1] else {"help": summary}
        app.command(f"voxfit.cli.{target}", name=name, sort_key=place, **listed)
    return app


def _parse_and_run(arguments: Sequence[str]) -> None:
    try:
        build_app(arguments)(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:  # it wraps what a group of options raises
        raise error.__cause__ if isinstance(error.__cause__, VoxfitError) else UsageError(str(error)) from None


def main(arguments: Sequence[str]) -> int:
    for package in ("voxfit", "voxfit_models", "voxfit_streams", "voxfit_tools"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [StandardErrorLog()], False
        logger.setLevel(logging.INFO)
    try:
        _parse_and_run(arguments)
        sys.stdout.flush()
    except VoxfitError as error:
        print(f"voxfit: {with_flags(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would fail to flush it at the end
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"voxfit: {where}{error.strerror or error}.", file=sys.stderr)
        return 1
    except MemoryError:
        print("voxfit: out of memory. Give it less input or a larger machine.", file=sys.stderr)
        return 1
    return 0


def run() -> int:
    """The process's entry point. Searching numba's many lasting objects for cycles would add a third of a second."""
    gc.set_threshold(200_000, 10, 10)
    if READ_LOGS_ON_THREADS.intersection(sys.argv[1:2]):
        share_one_heap()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return main(sys.argv[1:])
    except SystemExit as stop:
        if stop.code == INTERRUPTED and threading.active_count() > 1:
            sys.stdout.flush()
            os._exit(INTERRUPTED)  # Python would wait for a thread that is reading an idle pipe
        raise
    finally:
        gc.freeze()
