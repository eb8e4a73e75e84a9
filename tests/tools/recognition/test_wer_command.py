import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxfit as api
from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.scoring.transcripts import read_pair

SAID = {
    "plain": "She is with me\nBook me that flight\n",
    "trn": "She is with me (a_1)\nBook me that flight (a_2)\n",
    "sphinx": "<s> SHE IS ++UH++ WITH(2) ME </s> (a_1)\n<s> BOOK <sil> ME THAT FLIGHT </s> (a_2)\n",
    "kaldi": "a_1 She is with me\na_2\tBook me that flight\n",
}
HEARD = {
    "plain": "he is me too\nbook that flight\n",
    "trn": "book that flight (a_2)\nhe is me too (a_1)\n",
    "sphinx": "he is me too (speaker/a_1 -1234)\nbook that flight (speaker/a_2 -99)\n",
    "kaldi": "a_2 book that flight\na_1 he is me too\n",
}
TOTALS = {"words": 8, "hits": 5, "substitutions": 1, "deletions": 2, "insertions": 1, "wer": 0.5, "accuracy": 0.625}


@pytest.fixture
def wer(voxfit, tmp_path):
    def run(said, heard, *options):
        for name, text in (("ref", said), ("hyp", heard)):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return voxfit("wer", tmp_path / "ref", tmp_path / "hyp", *options)

    return run


@pytest.mark.parametrize("said", SAID)
@pytest.mark.parametrize("heard", HEARD)
def test_every_pair_of_formats_also_as_windows_saves_it(wer, said, heard):
    if said == "plain" and heard != "plain":
        heard = "sphinx"  # Lines without ids pair in order.
    assert wer(SAID[said], HEARD[heard], "--json").json.items() >= TOTALS.items()
    saved = "\ufeff" + SAID[said].replace("\n", " \r\n") + "\r\n"
    assert wer(saved, HEARD[heard].rstrip(), "--json").json.items() >= TOTALS.items()


@pytest.mark.parametrize(
    ("said", "heard", "words", "errors"),
    [
        ("a b (1)\nc d (2)\n", "a b (1)\n", 4, 2),
        ("a (x/1)\nb c (y/1)\n", "b c (y/1)\n", 3, 1),
        ("u1 a b\nu2 c d\n", "", 4, 4),
        ("u1\nu2 c d\n", "u2 c d\nu1 a b c\n", 2, 3),
        ("a b\n\nc\n", "a b\nx\n\n", 3, 2),
        ("a b\nc\n", "a b\n\n", 3, 1),
        ("001 a b\n002 c\n", "002 c\n001 a\n", 3, 1),
        ("1 2 3\n1 5\n", "1 2\n1 5\n", 5, 1),
        ("Book me that flight\n", "book that flight\n", 4, 1),
        ("go on\nstop it\n", "go\nstop it\n", 4, 1),
        ("STRASSE cafe\u0301\n", "straße café\n", 2, 0),
    ],
)
def test_gaps_order_and_first_words(wer, said, heard, words, errors):
    found = wer(said, heard, "--json").json
    assert (found["words"], found["wer"]) == (words, errors / words)


def test_no_reference_words_give_no_rate(wer):
    found = wer("(1)\n", "a (1)\n", "--json").json
    assert (found["insertions"], found["wer"], found["accuracy"]) == (1, None, None)
    assert wer("", "").status == 0


@pytest.mark.parametrize(
    ("said", "heard", "message"),
    [
        ("a\nb\nc\n", "a\nb\n", "has 3 lines"),
        ("a (1)\n", "a (1)\nb (2)\n", "has ids that"),
        ("a (1)\nb (1)\n", "a (1)\n", "line 2: the id 1 occurs twice"),
        ("Results\na (1)\nb (2)\n", "a (1)\n", "line 1: no (id)"),
        ("first a b\nsecond c\n", "second c\nfirst a b\n", "--format kaldi"),
        ("a b".encode("utf-16"), "a b", "not UTF-8"),
    ],
)
def test_bad_or_ambiguous_files_name_the_cause(wer, said, heard, message):
    outcome = wer(said, heard)
    assert outcome.status == 1 and message in outcome.err


def test_the_format_can_be_given(wer):
    assert wer("first a b\nsecond c\n", "second c\nfirst a b\n", "--format", "kaldi", "--json").json["wer"] == 0


def test_the_table_shows_totals_alignments_and_confusions(wer):
    shown = wer(SAID["trn"], HEARD["trn"], "--alignments").out
    assert "50.00%" in shown and "HYP: book ** that flight" in shown and "(deleted)" in shown


@given(st.lists(st.text("ab1_ ()<>s/+;\n\t\r\x00\u2028", max_size=30), min_size=2, max_size=2))
def test_any_text_is_read_or_refused(tmp_path, texts):
    for name, text in zip("rh", texts, strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
    try:
        said, heard = read_pair(tmp_path / "r", tmp_path / "h")
    except VoxfitError as error:
        assert str(tmp_path) in str(error)
    else:
        assert heard.keys() <= said.keys()


def test_first_words_are_taken_for_ids_only_where_that_is_plain(voxfit, tmp_path):
    def score(reference, hypothesis):
        (tmp_path / "ref").write_text(reference)
        (tmp_path / "hyp").write_text(hypothesis)
        return voxfit("wer", tmp_path / "ref", tmp_path / "hyp", "--json")

    assert score("3rd street please", "third street please").json.items() >= {"words": 3, "substitutions": 1}.items()
    assert "--format kaldi" in score("spk-a a b\nspk-b c", "spk-a a b\nspk-b d").err


def test_python_takes_files_sentences_lists_and_dictionaries(tmp_path):
    for name, text in (("said", SAID["trn"]), ("heard", HEARD["kaldi"])):
        (tmp_path / name).write_text(text)
    said, heard = SAID["plain"].splitlines(), HEARD["plain"].splitlines()
    for pair in [
        (str(tmp_path / "said"), tmp_path / "heard"),
        (said, heard),
        (dict(enumerate(said)), dict(enumerate(heard))),
    ]:
        assert api.wer(*pair).to_polars().to_dicts()[0].items() >= TOTALS.items()
    assert api.wer(said[1], heard[1]).wer == 0.25
    with pytest.raises(VoxfitError, match=r"Cannot read ref\.txt"):
        api.wer("ref.txt", "hyp.txt")
    with pytest.raises(VoxfitError, match="2 references and 1 hypotheses"):
        api.wer(said, heard[:1])
