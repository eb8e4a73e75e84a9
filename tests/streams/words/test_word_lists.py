import gzip

import pytest

from voxfit_models.errors import VoxfitError
from voxfit_streams.words.rewrites import read_rewrites
from voxfit_streams.words.word_lists import read_every_word, read_word_list, word_list_file


@pytest.mark.parametrize(
    "text",
    [
        "pizza\nbaby\ncafé\n",
        "\ufeffPizza\r\n\r\nBABY\r\ncafe\u0301",
        "pizza 30\nbaby 20\ncafé 10\n",
        "pizza|30\nbaby|20\ncafé|10\n",
        "pizza\t1,030\nbaby\t20\ncafé\t10\n",
        "     30 pizza\n     20 baby\n     10 café\n",
        "rank;word;count\n1;pizza;30\n2;baby;20\n3;café;10\n;;\n",
        'Our words\n\nword,count\n"pizza",30\nbaby,20\ncafé,10\n',
        "pizza\nbaby café\n",
        "pizza baby\nbaby café\n",
        "pizza baby :2.5\nbaby café :1\n",
        "word\npizza\nbaby\ncafé\n",
        "lang,word,count\nen,pizza,5\nen,baby,5\nen,café,5\n",
        "2024-03-01,A100,pizza\n2024-03-01,A101,baby\n2024-03-02,A102,café\n",
        "sku;name\nA100;Pizza (Baby) 90\nA101;Café\n",
        "'pizza',\n'baby',\n'café',\n",
        "pizza P IY T S AH\nbaby\ncafé K AE F EY\n",
        ";;; a comment\nPIZZA  P IY T S AH\nBABY  B EY B IY\nCAFÉ  K AE F EY\nCAFÉ(2)  K AH F EY\n",
        ";;; one line in Latin-1\nPIZZA  P IY T S AH\nBABY  B EY B IY\nCAF\udcc9  K AE F EY\n",
        "!SIL sil\n<unk> spn\n[noise] nsn\npizza 1.0 p iy\nbaby 1.0 b ey\ncafé 1.0 k ae\n",
        "<eps> 0\npizza 1\nbaby 2\ncafé 3\n<unk> 4\n#0 5\n<s> 6\n</s> 7\n",
        "A model\n\\data\\\nngram 1=4\n\n\\1-grams:\n-1 <s> -.3\n-1\tpizza\n-1 baby -2\n-1 café\n\n"
        "\\2-grams:\n-1 x y\n\\end\\\n",
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_forms_of_word_list(text, pack, tmp_path):
    (tmp_path / "words").write_bytes(pack(text.encode(errors="surrogateescape")))
    assert read_word_list(tmp_path / "words") == ["baby", "café", "pizza"]


def test_a_no_break_space_stays_inside_a_models_word(tmp_path):
    (tmp_path / "lm").write_text("\\data\\\n\\1-grams:\n-1 green\u00a0tea\n-1 red\n-1 blue\n\\end\\\n", "utf-8")
    assert read_word_list(tmp_path / "lm") == ["blue", "green\u00a0tea", "red"]


def test_pocketsphinxs_dictionary_and_binary_model_and_a_bundle(tmp_path):
    dictionary = set(read_word_list("en-us"))
    assert {"pizza", "don't", "x-ray"} <= dictionary and "read(2)" not in dictionary and len(dictionary) > 120_000
    modelled = set(read_word_list(word_list_file("en-us").with_name("en-us.lm.bin")))
    assert len(modelled & dictionary) > 70_000
    (tmp_path / "bundle.json").write_text("{}")
    (tmp_path / "lexicon.dict").write_text("red R EH D\n")
    assert read_word_list(tmp_path) == ["red"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no words"),
        (b"word,count\r\n", "has no words"),
        (b"120 7\n80 9", "no word"),
        (b"caf\xe9\nth\xe9", "line 1 is not UTF-8"),
        ("red\nblue\n".encode("utf-16"), "not UTF-8"),
        (b'["red", "blue"]', "JSON"),
        (b'{\n "red": 3,\n "blue": 2\n}', "JSON"),
        (b"red,blue,green,black\n", "many words"),
        (b"<w>red</w>\n<w>blue</w>\n", "no word"),
        (b"red/S\nblue/MS\ngreen/G\n", "no word"),
        (b"red=3\nblue=2\n", "no word"),
        (b"\\data\\\n\\1-grams:\n-1 a", "not a whole ARPA"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused(content, message, tmp_path):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(VoxfitError, match=message):
        read_word_list(tmp_path / "words")


def test_rewrites(tmp_path):
    text = (
        '\ufeffTyped\tSpoken\r\n# names\r\nMW3\tM W three\r\n\t\r\nrock  smith\trocksmith\t\r\n"55"""\tbig\r\numm\t\r\n'
    )
    (tmp_path / "rewrites").write_text(text, "utf-8", newline="")
    assert read_rewrites(tmp_path / "rewrites") == {
        "mw3": ("m", "w", "three"),
        "rock smith": ("rocksmith",),
        '55"': ("big",),
        "umm": (),
    }


@pytest.mark.parametrize(
    "text",
    ["Our names\t\n\ntyped\tspoken\nea\te a\n", "Spoken\tTyped\ne a\tea\n", "id\tfrom\tto\tnote\n1\tea\te a\tnew"],
)
def test_a_header_picks_the_columns_of_rewrites(text, tmp_path):
    (tmp_path / "rewrites").write_text(text)
    assert read_rewrites(tmp_path / "rewrites") == {"ea": ("e", "a")}


@pytest.mark.parametrize(("text", "message"), [("a\tb\nc d\n", "line 2 must be"), ("a\tb\nA\tc\n", "line 2 rewrites")])
def test_bad_rewrites(text, message, tmp_path):
    (tmp_path / "rewrites").write_text(text)
    with pytest.raises(VoxfitError, match=message):
        read_rewrites(tmp_path / "rewrites")


@pytest.mark.parametrize(
    "text", ["Darn heck\n", '["darn", "heck"]', "'darn',\n'heck',\n", "darn/S\nheck: 3\n", "darn,12\nheck,3\n"]
)
def test_a_list_to_block_gives_every_word_in_its_usual_forms(text, tmp_path):
    (tmp_path / "block").write_text(text)
    assert read_every_word(tmp_path / "block") >= {"darn", "darn's", "ｄａｒｎ", "heck"}


def test_a_list_to_block_may_be_empty_but_has_no_wildcards(tmp_path):
    (tmp_path / "block").write_text("")
    assert read_every_word(tmp_path / "block") == set()
    (tmp_path / "block").write_text("darn*\n")
    with pytest.raises(VoxfitError, match="Write each word out"):
        read_every_word(tmp_path / "block")
