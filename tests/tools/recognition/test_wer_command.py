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
    "bars": "a_1|She is with me\na_2|Book me that flight\n",
    "sheet": 'Our test set;;\n;;\nSpeaker;Text;ID\nx;"She is\nwith me";a_1\ny;Book me that flight;a_2\n;;\n',
    "tabs": '\tUtt_ID\tsentence\n0\ta_1\t"She is with me"\n1\ta_2\tBook me that flight\n',
}
HEARD = {
    "plain": "he is me too\nbook that flight\n",
    "trn": "book that flight (a_2)\nhe is me too (a_1)\n",
    "sphinx": "he is me too (speaker/a_1 -1234)\nbook that flight (speaker/a_2 -99)\n",
    "kaldi": "a_2 book that flight\na_1 he is me too\n",
    "commas": 'a_2, book that flight\n"a_1","he is me too"\n',
    "both": "id,reference,hypothesis\na_2,no,book that flight\na_1,no,he is me too\n",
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
        ("STRAẞE cafe\u0301 Maße\n", "straße café masse\n", 3, 1),
        ("<s>go on</s>(1)\n", "go<sil>on (1)\n", 2, 0),
        ("go on\nstop it\n", "u_1 go on\nu_2 stop\n", 4, 1),
        ("10:30 is late\n$5 please\n", "10:30 is\n$5 please\n", 5, 1),
        ("Well, go\nYes, text, file\n", "Well, go\nYes, text\n", 5, 2),
        ("1,000 men\n2,000 more\n", "1,000 men\n2,000\n", 4, 1),
        ("u1|text\nu2|go\n", "u1|test\nu2|go\n", 2, 1),
        ("a.wav go on\nb.wav stop\n", "b.wav stop\na.wav go\n", 3, 1),
        ("Datei;Satz\nu1;go on\n", "\naudio,said\nu1,go\n", 2, 1),
        ("id,text,asr_output\nu1,go on,go\n", "id,text,asr_output\nu1,go on,go\n", 2, 1),
        ("go\ton\nstop\tit\n", "go on\nstop\n", 4, 1),
        ("we { will go / go } { um / @ } home (1)\n", "we will go um home (1)\n", 5, 0),
        ("we {will go/go} { um / @ } home (1)\n", "we go x home (1)\n", 3, 1),
        ("{ a { b / c } / d } {noise} (1)\n", "a c {noise} (1)\n", 3, 0),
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
        ("go on\nstop it\n", "1 go on\n2 stop it\n", "--hypothesis-format"),
        ("u1|a b|a b\n", "u1|a b\n", "more than 2 cells"),
        ("u1\ta b\t0.5\n", "u1\ta b\n", "more than 2 cells"),
        ('{"id": "u1", "text": "a"}\n', "a\n", "looks like JSON"),
        ("go on|u_1\n", "go|u_1\n", "text before its id"),
        ("Our results\nu1|a\nu2|b\n", "u1|a\nu2|b\n", "line 1: it lacks"),
        ("ps3 games\nmw3 cheats\n4k tv\n", "ps3 games\nmw3 cheat\n4k tv\n", "may be ids"),
        ("id,text,guess\nu1,a,b\n", "id,text,guess\nu1,a,b\n", "compared with itself"),
        ("Text\ngo on\n", "Text\ngo\n", "may be a header"),
        ("[00:00.000 --> 00:02.000] go\n", "go\n", "subtitles"),
        ('#!MLF!#\n"*/a.lab"\ngo\n.\n', "go\n", "HTK"),
        ("rec 1 0.00 0.31 go\n", "go\n", "CTM"),
        ("{ a / b (1)\n", "a (1)\n", "never closed"),
        ("a (1)\n", "{ a / b } (1)\n", "reference first"),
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


@given(st.lists(st.text('ab1_ ()<>s/+|,";\n\t\r\x00\u2028', max_size=30), min_size=2, max_size=2))
def test_any_text_is_read_or_refused(tmp_path, texts):
    for name, text in zip("rh", texts, strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
    try:
        said, heard, _ = read_pair(tmp_path / "r", tmp_path / "h")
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
    assert api.wer([["a", "b"], "c", "d"], [["a", "b"], None, float("nan")])["deletions"] == 2
    with pytest.raises(VoxfitError, match="not int"):
        api.wer(["a"], [3])
    assert api.wer(said[1], heard[1]).wer == 0.25
    with pytest.raises(VoxfitError, match=r"Cannot read ref\.txt"):
        api.wer("ref.txt", "hyp.txt")
    with pytest.raises(VoxfitError, match="2 references and 1 hypotheses"):
        api.wer(said, heard[:1])


def test_case_and_punctuation_count_only_as_asked(wer):
    def errors(*options):
        found = wer("Well, I don’t owe 3.5% — “no”.\n", "well i don't owe 3.5% no\n", "--json", *options).json
        return found["words"], found["words"] - found["hits"]

    assert [errors(), errors("--ignore-punctuation")] == [(7, 4), (6, 0)]
    assert errors("--ignore-punctuation", "--case-sensitive") == (6, 2)


def test_the_formats_are_printed_and_can_differ(wer):
    shown = wer("go on\nstop it\n", "1 go on\n2 stop it\n", "--format", "plain", "--hypothesis-format", "kaldi").out
    assert "reference as plain, and the hypothesis as kaldi" in shown and " 0.00%" in f" {shown}".replace("\n", " ")
