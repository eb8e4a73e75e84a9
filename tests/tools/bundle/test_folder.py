import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.damage import damaged
from voxfit_models.errors import VoxfitError
from voxfit_models.language.estimation import model_of_sentences
from voxfit_models.vocabulary.rules import Rules
from voxfit_tools.bundle.changes import Earlier
from voxfit_tools.bundle.folder import bundle_output, read_bundle, stock_recogniser, write_bundle

SAMPLE = Path(__file__).parent / "samples/bundle-1.json"
WORDS = {"yes": [("Y", "EH", "S")], "no": [("N", "OW")], "go": [("G", "OW")], "start": [("S", "T", "AA", "R", "T")]}


def write(folder):
    lm = model_of_sentences([[word] for word in WORDS])
    model = stock_recogniser().model
    return write_bundle(bundle_output(folder), model, WORDS, lm, {}, page=str, decoder_settings={"lw": 9})


def test_a_bundle_is_read_back_and_a_users_edit_is_not_lost(tmp_path):
    document = write(tmp_path)
    bundle = read_bundle(tmp_path)
    assert bundle.document == document and "-lw 9\n" in (bundle.model / "feat.params").read_text()
    assert document["sizes_in_bytes"]["model"] == sum(file.stat().st_size for file in bundle.model.iterdir())
    bundle.dictionary.write_text("yes Y AE\n")
    with pytest.raises(VoxfitError, match=r"lexicon\.dict would be replaced"):
        write(tmp_path)


def test_the_first_format_opens_and_a_later_one_is_refused(tmp_path):
    assert read_bundle(tmp_path) is None
    shutil.copy(SAMPLE, tmp_path / "bundle.json")
    (tmp_path / "lexicon.dict").write_text("yes Y EH S\nyes(2) Y AE\n")
    earlier = Earlier.read(tmp_path)
    assert (earlier.members, earlier.is_complete, earlier.changes_to([], Rules(), set())["removed"]) == (
        {"yes"},
        True,
        ["yes"],
    )
    (tmp_path / "bundle.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(VoxfitError, match="newer voxfit"):
        read_bundle(tmp_path)


values = st.none() | st.integers(0, 20) | st.text("1a", max_size=2) | st.lists(st.none(), max_size=1)
settings = values | st.dictionaries(st.sampled_from(["threshold", "min_cookies"]), values)
documents = st.fixed_dictionaries({"format_version": st.just(1) | values}, optional={"settings": settings})


@given(damaged(SAMPLE.read_bytes()) | documents.map(json.dumps).map(str.encode) | st.just(b"[" * 9999))
def test_any_bundle_json_is_used_or_explained(tmp_path, content):
    (tmp_path / "bundle.json").write_bytes(content)
    (tmp_path / "lexicon.dict").write_text("yes Y EH S\n")
    try:
        assert Earlier.read(tmp_path).changes_to([], Rules(), set())["words_removed"] == 1
    except VoxfitError as error:
        assert re.search(r"bundle\.json is damaged|newer voxfit", str(error))


def test_transcribe_hears_real_speech(voxfit, shared_data, tmp_path):
    write(tmp_path / "bundle")
    transcripts = (shared_data / "speech/an4/etc/an4_train.transcription").read_text().splitlines()
    name = next(line for line in transcripts if line.startswith("<s> YES </s>")).split("(")[-1].strip(") ")
    audio = next((shared_data / "speech/an4").rglob(f"{name}.*"))
    assert voxfit("transcribe", audio, "--bundle", tmp_path / "bundle").out == "yes\n"
    assert "is not a bundle" in voxfit("transcribe", audio, "--bundle", tmp_path).err
    assert "Check the path" in voxfit("transcribe", tmp_path / "absent.wav", "--bundle", tmp_path / "bundle").err
