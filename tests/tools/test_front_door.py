import dataclasses
import inspect
import subprocess
import sys

import pytest

import voxfit as api
from tests import vocabulary_oracle as oracle
from voxfit import keywords
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.logs.options import LogOptions


def test_importing_loads_no_heavy_library():
    program = "import sys, voxfit; [getattr(voxfit, name) for name in voxfit.__all__]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"numba", "polars", "sklearn", "faust", "scipy", "pocketsphinx"} & set(loaded) == set()


@pytest.mark.parametrize(
    ("typed", "options"),
    [(keywords.RuleKeywords, Rules), (keywords.LogKeywords, LogOptions), (keywords.CleaningKeywords, Cleaning)],
)
def test_each_option_is_a_keyword(typed, options):
    assert set(typed.__annotations__) == {field.name for field in dataclasses.fields(options)}


def test_every_public_name_has_a_docstring():
    assert [name for name in api.__all__ if not inspect.getdoc(getattr(api, name))] == []


def test_a_function_gives_what_its_command_prints(voxfit, tmp_path):
    log = oracle.write_tsv(tmp_path / "log.tsv", oracle.small_log())
    printed = voxfit("replay", log, "--thresholds", "30,15", "--min-cookies", 2, "--json").json
    found = api.replay(log, thresholds=[30, 15], min_cookies=2)
    assert found.document == printed
    assert found.to_polars()["oov_words"].to_list() == [row["oov_words"] for row in printed["results"]]
    assert "<table" in found._repr_html_() and "2011-10-06" in found._repr_html_()


def test_a_wrong_keyword_is_named_as_python_spells_it():
    with pytest.raises(TypeError, match="min_cookie'"):
        api.replay("log.tsv", min_cookie=3)
    with pytest.raises(api.UsageError, match="`min_cookies` must be"):
        api.replay("log.tsv", min_cookies=0)
