"""PocketSphinx on every core, in processes of its own: on bad input it exits or crashes rather than raise."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpora.dictionary import Dictionary, write_dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.settings import write_feature_settings

UTTERANCES_PER_TASK = 8
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Workers:
    """A pool of processes, and a folder for the files that their decoders load."""

    pool: ProcessPoolExecutor
    scratch: Path

    def settings_for(self, model: SphinxModel, dictionary: Dictionary) -> dict[str, Any]:
        """PocketSphinx misreads text as some editors save it, so it gets clean copies of what we read."""
        words, features = self.scratch / "dictionary", self.scratch / "feat.params"
        write_dictionary(words, dictionary)
        write_feature_settings(features, model.feature_settings)
        files = {"hmm": str(model.folder), "dict": str(words), "featparams": str(features)}
        # SphinxTrain stores a square transform, of which only the first rows are used.
        return files | {"ldadim": 0 if model.transform is None else model.dimensions}

    def call[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run one function of PocketSphinx's. An error that it logs is a failure, even if it carries on."""
        try:
            result = self.pool.submit(function, *arguments).result()
        except (ValueError, RuntimeError) as error:
            raise _DecoderError from error
        if b"ERROR" in (self.scratch / "log").read_bytes():
            raise _DecoderError
        return result

    def map[Kind, Result](
        self,
        kind: Callable[[Path, dict[str, Any]], Kind],
        work: Callable[[Kind, Utterance], Result],
        utterances: Sequence[Utterance],
        settings: dict[str, Any],
        stage: str,
        progress: Progress,
    ) -> Iterator[Result]:
        """The result of `work` on each utterance, in order. Each worker makes one session of this `kind`."""
        recipe = kind, self.scratch, settings
        tasks = [
            self.pool.submit(_run, work, utterances[start : start + UTTERANCES_PER_TASK], recipe)
            for start in range(0, len(utterances), UTTERANCES_PER_TASK)
        ][::-1]
        for done in range(0, len(utterances), UTTERANCES_PER_TASK):
            progress(stage, done, len(utterances))
            yield from tasks.pop().result()


@contextmanager
def start_workers(utterances: Sequence[Utterance], jobs: int | None, inputs: str) -> Iterator[Workers]:
    """Check the audio and start workers. `inputs` names the files to blame if PocketSphinx gives up."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise UsageError("`jobs` must be at least 1, or -1 for every core.")
    for utterance in utterances:
        seconds(utterance)
    cores = jobs if jobs and jobs > 0 else cpu_count()
    count = max(1, min(cores, -(-len(utterances) // UTTERANCES_PER_TASK)))
    with tempfile.TemporaryDirectory(prefix="voxfit-") as name:
        log = Path(name) / "log"
        pool = ProcessPoolExecutor(count, initializer=_prepare, initargs=(log, os.getpid()), env=ONE_THREAD)
        finished = False
        try:
            yield Workers(pool, Path(name))
            finished = True
        except (BrokenProcessPool, _DecoderError) as error:
            raise VoxfitError(f"PocketSphinx cannot work with {inputs}: {_complaint(log)}.") from error
        finally:
            pool.shutdown(kill_workers=not finished)


class _DecoderError(Exception):
    pass


_latest: tuple[object, Any] = None, None
"""What a worker's session was made from, and that session."""


def _prepare(log: Path, parent: int) -> None:
    """Leave Ctrl-C to the parent, and keep what the C library prints off the terminal."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    file = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(file, 1)
    os.dup2(file, 2)
    threading.Thread(target=_follow, args=(parent, log.parent), daemon=True).start()


def _follow(parent: int, scratch: Path) -> None:
    """A parent that is killed can neither stop its workers nor tidy up."""
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _run[Result](
    work: Callable[[Any, Utterance], Result], utterances: Sequence[Utterance], recipe: tuple
) -> list[Result]:
    global _latest
    try:
        if _latest[0] != recipe:
            kind, *arguments = recipe
            _latest = recipe, kind(*arguments)
        return [work(_latest[1], utterance) for utterance in utterances]
    except RuntimeError as error:
        raise _DecoderError from error


def _complaint(log: Path) -> str:
    """The last thing that the library logged as fatal, else its first error, without the place in its source."""
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    said = [line for line in lines if line.startswith("FATAL")][-1:] + [line for line in lines if "ERROR" in line]
    return said[0].split(": ", 2)[-1].strip(" .")[:200] if said else "it crashed, or ran out of memory"
