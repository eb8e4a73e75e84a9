"""Neither the number of threads nor a cluster changes a result."""

import logging
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cryptography.exceptions import InvalidTag
from dask import config
from distributed import Client, LocalCluster, WorkerPlugin
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import voxfit
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.cleaning import regrouping
from voxfit_streams.crews import crew
from voxfit_streams.crews.hiring import crew_on
from voxfit_streams.crews.options import CrewOptions
from voxfit_streams.crews.sealing import Seal
from voxfit_streams.logs import reader, sources
from voxfit_streams.logs.synthetic import Language, make_days
from voxfit_streams.replay import phrases

SECRET_COOKIE, SECRET_WORD = "cookieofjanedoe", "zyzzogetonsecret"
DAYS = 6


def write_logs(folder, queries_a_day):
    """A file a day, with a secret, repeats, keystrokes, a machine and a bad row in each."""
    for number, day in enumerate(make_days(queries_a_day, DAYS, Language(knee=300, tail=1, turnover=0.02))):
        time = day["timestamp"][0]
        odd = [(SECRET_COOKIE, time, f"{SECRET_WORD} {SECRET_WORD}"), (SECRET_COOKIE, "never", SECRET_WORD)]
        odd += [("typist", time, "pizza"[:length]) for length in range(1, 6)]
        machine = day.head(queries_a_day // 10).with_columns(cookie=pl.lit("machine"), query=pl.lit("ping"))
        day = pl.concat([day, day.tail(50), machine, pl.DataFrame(odd, day.schema, orient="row")])
        if number % 3:
            day.write_csv(folder / f"{number}.csv")
        else:
            day.write_parquet(folder / f"{number}.parquet")
    return folder


def files_of(job, logs, out, words, /, **keywords):
    shutil.rmtree(out, ignore_errors=True)
    arguments = (words, logs) if job == "check" else (logs,)
    getattr(voxfit, job)(*arguments, out=out, **keywords)
    files = {path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*") if path.is_file()}
    assert len(files) > 3
    return files


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    (path := tmp_path_factory.mktemp("words") / "words.txt").write_text("pizza\ndot\ncom\nunused\n")
    return path


@pytest.fixture(scope="module")
def small_logs(tmp_path_factory):
    return write_logs(tmp_path_factory.mktemp("small"), 3000)


JOBS = [
    ("replay", {"min_cookies": 1}),
    ("replay", {"distinct": True, "as_you_type": True, "max_per_cookie": 200, "where": "cookie <> 'typist'"}),
    ("study", {}),
    ("check", {}),
    ("build", {"words": 2000}),
]


@pytest.mark.parametrize(("job", "keywords"), JOBS)
def test_many_threads_on_small_pieces_write_the_same_files(small_logs, words, tmp_path, monkeypatch, job, keywords):
    keywords = keywords | ({"base": words} if job in ("replay", "study") else {})
    monkeypatch.setattr(sources, "PIECE_BYTES", 40_000)
    monkeypatch.setattr(phrases, "MOST_HELD_OUT", 500)
    one = files_of(job, small_logs, tmp_path / "out", words, jobs=1, **keywords)
    monkeypatch.setattr(reader, "FEWEST_ROUTE_BYTES", 1000)
    monkeypatch.setattr(regrouping, "FEWEST_GROUP_BYTES", 1000)
    monkeypatch.setattr(crew, "FEWEST_SHARD_ROWS", 50)
    assert files_of(job, small_logs, tmp_path / "out", words, jobs=5, **keywords) == one


def test_a_copy_of_a_log_counts_once_whoever_reads_it(small_logs, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "FEWEST_ROUTE_BYTES", 1000)
    with_copy = voxfit.replay([small_logs, shutil.copy(small_logs / "1.csv", tmp_path)], jobs=4)
    alone = voxfit.replay(small_logs, jobs=1)
    assert (with_copy.results, with_copy.account) == (alone.results, alone.account)


class Saboteur(WorkerPlugin):
    """Keeps every file that its worker spills. The first worker to reach a step that `kill` names dies there."""

    def __init__(self, folder):
        self.folder = folder

    def setup(self, worker):
        self.storage = Path(worker.local_directory) / "storage"
        handler = logging.FileHandler(self.folder / f"{os.getpid()}.log")
        for name in ("distributed", ""):
            logging.getLogger(name).addHandler(handler)
            logging.getLogger(name).setLevel(logging.DEBUG if name else logging.INFO)

    def transition(self, key, start, finish, **kwargs):
        for file in self.storage.iterdir():
            if not (kept := self.folder / f"{os.getpid()}-{file.name}.spill").exists():
                kept.hardlink_to(file)
        if finish == "executing" and (order := self.folder / f"kill-{key.partition('-')[0]}").exists():
            order.unlink()
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Three worker processes that spill all that they hold."""
    folder = tmp_path_factory.mktemp("cluster")
    options = {"n_workers": 3, "threads_per_worker": 1, "memory_limit": "4GB", "local_directory": folder / "work"}
    with (
        config.set({"distributed.worker.memory.target": 1e-9}),
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options) as started,
        Client(started, set_as_default=False) as client,
    ):
        client.register_plugin(Saboteur(folder))
        started.folder = folder
        yield started


@pytest.fixture(scope="module")
def large_logs(tmp_path_factory):
    folder = write_logs(tmp_path_factory.mktemp("large"), 90_000)
    assert reader.LogReader(folder, reader.LogOptions()).text_bytes > 3 * reader.FEWEST_ROUTE_BYTES
    return folder


@pytest.mark.parametrize(
    ("job", "keywords", "fatal_step"),
    [(*job, step) for job, step in zip(JOBS, ["read", None, "renumber", None, "count_candidates"], strict=True)],
)
def test_a_cluster_that_loses_a_worker_writes_the_same_files_and_leaks_nothing(
    cluster, large_logs, words, tmp_path, monkeypatch, job, keywords, fatal_step
):
    monkeypatch.chdir(large_logs.parent)
    one = files_of(job, large_logs.name, tmp_path / "out", words, **keywords)
    order = cluster.folder / f"kill-voxfit_{fatal_step}"
    if fatal_step:
        order.touch()
    there = files_of(job, large_logs.name, tmp_path / "out", words, scheduler=cluster.scheduler_address, **keywords)
    assert there == one and not order.exists()

    spills, logs = ([file.read_bytes() for file in cluster.folder.glob(kind)] for kind in ("*.spill", "*.log"))
    of_scheduler = repr([list(cluster.scheduler.transition_log), cluster.get_logs(), cluster.scheduler.get_events()])
    assert sum(map(len, spills)) > 1e6 and all(logs) and "voxfit_read-" in of_scheduler
    for secret in (SECRET_COOKIE, SECRET_WORD, "typist"):
        assert not any(secret.encode() in held for held in (*spills, *logs, of_scheduler.encode()))


def test_a_workers_error_reaches_the_user_and_not_the_clusters_log(cluster, small_logs, tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(b"\x1f\x8b\x08\0")
    with pytest.raises(VoxfitError, match=r"cut\.csv\.gz: the file is truncated or damaged"):
        voxfit.replay([small_logs, tmp_path], test="2011-10-08", scheduler=cluster.scheduler_address)
    assert not any(b"truncated" in file.read_bytes() for file in cluster.folder.glob("*.log"))


def test_what_a_cluster_cannot_do_is_refused(cluster, small_logs):
    with pytest.raises(UsageError, match="not a pipe or a table in memory"):
        voxfit.replay(pl.read_csv(small_logs / "1.csv"), scheduler=cluster.scheduler_address)
    with pytest.raises(UsageError, match="Leave out `jobs`"):
        voxfit.replay(small_logs, scheduler=cluster.scheduler_address, jobs=2)


def test_a_log_that_grows_under_a_cluster_is_refused(cluster, small_logs, tmp_path):
    path = shutil.copy(small_logs / "1.csv", tmp_path)
    with crew_on(CrewOptions(scheduler=cluster.scheduler_address)) as workers:
        growing = reader.LogReader(path, reader.LogOptions(), workers)
        Path(path).write_text(Path(path).read_text() + "a,2011-10-05,pizza\n")
        with pytest.raises(VoxfitError, match=r"1\.csv: the file is growing"):
            growing.consume(0, list)


@given(st.lists(arrays(st.sampled_from([np.uint8, np.int32, np.uint64]), array_shapes(min_side=0)), max_size=4))
def test_sealed_arrays_come_back_as_kernels_need_them(values):
    seal = Seal()
    sealed = seal.close([SECRET_WORD, *values])
    word, *opened = seal.open(sealed)
    assert word == SECRET_WORD and SECRET_WORD.encode() not in sealed.tobytes()
    assert [(one.tolist(), one.dtype) for one in opened] == [(one.tolist(), one.dtype) for one in values]
    assert all(one.flags.aligned and one.flags.writeable for one in opened)
    with pytest.raises(InvalidTag):
        Seal().open(sealed)
