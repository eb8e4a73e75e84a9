import pytest

from voxfit_models.errors import VoxfitError
from voxfit_tools.frames.error_counts import read_error_counts

CLEAN = "senone,false_negatives,false_positives\n0,3,4\n7,0,12\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Errors, first pass\n\n" + CLEAN.replace(",", ";") + ";;\n",
        'False Positives\t"Senone"\tnote\tFALSE_NEGATIVES\n4\t0\tx\t3.0\n\n 12 \t7\t\t0\n',
    ],
)
def test_the_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "errors.csv").write_text(text, encoding="utf-8")
    assert read_error_counts(tmp_path / "errors.csv") == {0: 7, 7: 12}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,3,4\n", "needs the header"),
        (CLEAN + "8,-1,0\n", "line 4: false_negatives is '-1'"),
        (CLEAN + "8,1.000,0\n", "line 4: false_negatives is '1.000'"),
        (CLEAN + "8,1,234,5\n", "line 4: .* more cells"),
        (CLEAN + "8,1\n", "line 4: false_positives is ''"),
        (CLEAN + "7,1,1\n", "line 4: senone 7 is listed twice"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    (tmp_path / "errors.csv").write_text(text)
    with pytest.raises(VoxfitError, match=message):
        read_error_counts(tmp_path / "errors.csv")


def test_damage_gives_our_own_error(tmp_path, fuzz):
    (tmp_path / "errors.csv").write_text(CLEAN)
    fuzz(tmp_path / "errors.csv", lambda: read_error_counts(tmp_path / "errors.csv"))
