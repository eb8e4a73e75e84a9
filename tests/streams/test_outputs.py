import json
import shutil
from pathlib import Path

import pytest

from voxfit_models.errors import VoxfitError
from voxfit_streams.outputs import OutputFile, OutputFolder, OutputKind

KIND = OutputKind("sample", ("a",))


def write(folder, files, inputs=()):
    with OutputFolder(folder, KIND, inputs).writing() as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_text(text)


def shown(folder):
    files = (path for path in folder.rglob("*") if not path.name.startswith("."))
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in files}


def test_a_run_removes_its_own_outdated_files_and_no_others(tmp_path):
    write(tmp_path, {"a": "1", "old": "1", "edited": "1", "gone/deep/x": "1", "shared/x": "1"})
    (tmp_path / "edited").write_text("mine")
    (tmp_path / "shared/notes").write_text("mine")
    write(tmp_path, {"a": "2"})
    assert shown(tmp_path) == {"a": "2", "edited": "mine", "shared": False, "shared/notes": "mine"}


@pytest.mark.parametrize("name", ["a", "unusual"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_the_users_file_is_never_replaced(tmp_path, name, was_ours):
    write(tmp_path, {"other": "1", **({name: "1"} if was_ours else {})})
    (tmp_path / name).write_text("mine")
    with pytest.raises(VoxfitError, match=f"{name} would be replaced"):
        write(tmp_path, {name: "2", "other": "2"})
    assert shown(tmp_path) == {name: "mine", "other": "1"}


def test_an_input_survives_although_voxfit_wrote_it(tmp_path):
    out = tmp_path / "out"
    write(out, {"a": "1", "b": "1"})
    (tmp_path / "link").symlink_to(out / "a")
    for given in (tmp_path / "link", out):
        with pytest.raises(VoxfitError, match="also an input"):
            OutputFolder(out, KIND, [given])
    write(out, {"a": "2"}, [out / "b"])
    assert shown(out) == {"a": "2", "b": "1"}
    write(out, {"a": "3"})
    assert shown(out) == {"a": "3"}


def test_a_crash_among_the_moves_does_not_block_the_next_run(tmp_path, monkeypatch):
    write(tmp_path, {"a": "1", "b": "1"})
    replace, moved = Path.replace, []

    def fail_at_the_second_file(source, target):
        moved.append(target)
        if len(moved) == 3:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", fail_at_the_second_file)
        write(tmp_path, {"a": "2", "b": "2"})
    assert sorted(shown(tmp_path).values()) == ["1", "2"]
    write(tmp_path, {"a": "3"})
    assert shown(tmp_path) == {"a": "3"}


def test_a_file_follows_the_same_rule_and_may_start_empty(tmp_path):
    path = tmp_path / "x[1].hyp"
    path.touch()
    for text in "12":
        with OutputFile(path).writing() as staged:
            staged.write_text(text)
    assert path.read_text() == "2"
    path.write_text("mine")
    with pytest.raises(VoxfitError, match="would be replaced"):
        OutputFile(path)


def test_an_output_inside_another_belongs_to_the_outer_one(tmp_path):
    with OutputFolder(tmp_path, KIND).writing() as staging:
        write(staging / "model", {"x": "1"})
    assert [path.name for path in (tmp_path / "model").iterdir()] == ["x"]
    write(tmp_path, {"a": "1"})
    assert shown(tmp_path) == {"a": "1"}


def test_record_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    record = shutil.copy(Path(__file__).parent / "samples" / "record-1.json", tmp_path / ".voxfit-sample.json")
    (tmp_path / "old").write_text("1")
    write(tmp_path, {"a": "2"})
    assert shown(tmp_path) == {"a": "2"}
    Path(record).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(VoxfitError, match="newer voxfit"):
        write(tmp_path, {"a": "3"})
