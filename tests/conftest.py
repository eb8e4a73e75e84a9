import json
import logging
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from voxfit.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora, which lives beside the checkout and is no part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the real corpora (../shared/data) are absent")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def plain_loggers():
    """The command line takes over voxfit's loggers, which would change what a later test captures."""
    yield
    for package in ("voxfit", "voxfit_models", "voxfit_streams", "voxfit_tools"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.NOTSET)


@pytest.fixture
def voxfit(capfd):
    """Run the command line in this process."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def run_examples(voxfit, tmp_path, monkeypatch):
    """Run a manual page's examples in order, in the test's own folder. Returns the names that its Python left."""
    monkeypatch.chdir(tmp_path)

    def run(page, languages=("sh", "python")):
        text, names = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8"), {}
        for language, code in re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", text, re.M | re.S):
            if language == "python":
                exec(code, names)
                continue
            for line in code.replace("\\\n", "").splitlines():
                words = shlex.split(line, comments=True)[1:]
                outcome = voxfit(*(next(Path().glob(word)) if "*" in word else word for word in words))
                assert outcome.status == 0, outcome.err
        return names

    return run
