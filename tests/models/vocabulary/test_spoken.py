import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import CONVERTER_CLASSES, num2words

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.spoken import reading, speak

ENGLISH = """
    xbox 360 xbox360 = xbox three sixty xbox three sixty
    1080p 720p 4k 3d 4s = ten eighty p seven twenty p four k three d four s
    100 101 1200 3000 12000 = one hundred one oh one twelve hundred three thousand twelve thousand
    2011 2005 1905 7970 = twenty eleven two thousand five nineteen oh five seventy nine seventy
    007 90210 0 = zero zero seven nine zero two one zero zero
    1,250,000 3.14 .5 2.0 = one million two hundred fifty thousand three point one four point five two point zero
    55" 55in 55” 55'' 55-inch = fifty five inch fifty five inch fifty five inch fifty five inch fifty five inch
    15.6" 1/2" 6' 5'10" = fifteen point six inch one half inch six foot five foot ten inch
    "360" "12" 2011" ps3" '80' = three sixty twelve twenty eleven ps three eighty
    32gb 1tb 128gb = thirty two gigabytes one terabyte one hundred twenty eight gigabytes
    2.4ghz 18v 60w 1.5lbs = two point four gigahertz eighteen volt sixty watt one point five pounds
    16gb/32gb ipad2-16gb = sixteen gigabytes thirty two gigabytes ipad two sixteen gigabytes
    3in1 2-in-1 1v1 kdl40w = three in one two in one one v one kdl forty w
    4x6 4×6in 8"x10" 10x = four by six four by six inch eight inch by ten inch ten x
    1920x1080 16:9 2:1 = nineteen twenty by ten eighty sixteen by nine two to one
    7:00 10:30pm 9:05 = seven o'clock ten thirty pm nine oh five
    3/4 1½ 24/7 9/11 = three quarters one one half twenty four seven nine eleven
    $1 $4.99 $0.99 5€ = one dollar four dollars ninety nine ninety nine cents five euros
    $1.5k £2m $250 = one point five thousand dollars two million pounds two hundred fifty dollars
    50% 110% #1 = fifty percent one hundred ten percent number one
    72°f 90° = seventy two degrees fahrenheit ninety degrees
    21st 1990s 80's 2000s 1800s = twenty first nineteen nineties eighties two thousands eighteen hundreds
    ３６０ ｐｓ３ ３２ｇｂ ٤٢ ＄５ = three sixty ps three thirty two gigabytes forty two five dollars
    l.a.noire u.s.a. mr.robot end. = l a noire u s a mr robot end
    gawker.com amazon.de bbc.co.uk .net = gawker dot com amazon dot de bbc dot co dot uk dot net
    https://www.cmu.edu/speech ac/dc = www dot cmu dot edu slash speech ac dc
    10.0.0.1 5.0.1 = ten dot zero dot zero dot one five point zero point one
    at&t & c++ c# 2+2 + w/ w/o = at and t and c plus plus c sharp two plus two plus with without
    +md -foods x-ray (really?) #tag = md foods x ray really tag
    don't DON’T 'quoted' rock'n'roll kids' = don't don't quoted rock'n'roll kids
    "नमस्ते", café! m² lego® soft\xadware ❤️tv = नमस्ते café m squared lego software tv
"""


def said(typed, language="en"):
    return " ".join(Normaliser(Rules(language=language)).words_of(typed))


@pytest.mark.parametrize("line", ENGLISH.strip().splitlines(), ids=lambda line: line.split()[0])
def test_english(line):
    typed, words = line.split(" = ")
    assert said(typed) == words


@pytest.mark.parametrize(
    ("language", "typed", "words"),
    [
        (
            "de",
            '360 32gb 2,5 1.000 55" 5€',
            "dreihundertsechzig zweiunddreißig gb zwei komma fünf eintausend fünfundfünfzig zoll fünf euro",
        ),
        ("fr-FR", "21 4x6 l'été fnac.fr 5%", "vingt et un quatre par six l'été fnac point fr cinq pour cent"),
        ("pt-br", "16 r&b", "dezesseis r e b"),
        ("ru", "iphone5 $5 ya.com 4x6", "iphone пять пять ya com четыре x шесть"),
        ("ja", "１.５", "一 点 五"),
        ("en_GB", "360", "three sixty"),
    ],
)
def test_other_languages_get_no_english_words(language, typed, words):
    assert said(typed, language) == words


@pytest.mark.parametrize("language", ["xx", "", "english", "am"])
def test_an_unknown_language_is_refused(language):
    with pytest.raises(UsageError, match=r"`language`.* de, "):
        Rules(language=language)


@given(st.integers(2, 10**15 - 1))
def test_an_english_amount_equals_num2words(value):
    words = [word for word in re.findall("[a-z]+", num2words(value)) if word != "and"]
    assert speak(f"${value}") == [*words, "dollars"]


def is_word(word):
    return word[0].isalpha() and all(unicodedata.category(each)[0] in "LM" or each in "'\u200c\u200d" for each in word)


@pytest.mark.parametrize("language", sorted(CONVERTER_CLASSES.keys() - {"am"}))
def test_every_language_reads_every_number(language):
    for token in ("0", "7", "360", "2011", "9999", "1.5", "12000", "123456789000", "9" * 12 + "000", "$123456789"):
        words = speak(token, language)
        assert words and all(map(is_word, words)), token


pieces = st.sampled_from([*"0012459.,'\"$%+#&/:-xswké\u0301½°€", "00", "000", "gb", "in", "th", "com"])


@settings(max_examples=2000)
@given(st.lists(pieces, max_size=8).map("".join) | st.text(), st.sampled_from(["en", "en", "de", "ru"]))
def test_any_token_gives_only_words_and_none_with_a_letter_or_digit_is_lost(token, language):
    words = speak(token.lower(), language)
    assert all(map(is_word, words))
    assert words or not re.search("[a-z0-9é]", token) or "\ufffd" in token


letters = st.sampled_from(["a", "x", "s", "th", "k", "gb", "w", "in", "www", "com", "co", "de", "http", "bako"])
digits = st.text("0129", min_size=1, max_size=6)


@settings(max_examples=600)
@given(
    st.tuples(digits, letters)
    | st.tuples(letters, digits)
    | st.tuples(st.text('"([', max_size=1), letters, st.text(".-", max_size=1), letters, st.text('").,?:', max_size=2)),
    st.sampled_from(["en", "de", "ru"]),
)
def test_the_usual_shapes_are_read_as_their_parts_are(parts, language):
    assert speak("".join(parts), language) == reading._reader(language).read_by_parts("".join(parts))
