"""A bundle's files."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from pocketsphinx import get_model_path

from voxfit_models.errors import VoxfitError
from voxfit_models.language.model import LanguageModel
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.recognition.corpora.dictionary import Dictionary, write_dictionary
from voxfit_tools.recognition.sphinx.language_model import plain_copy
from voxfit_tools.recognition.sphinx.settings import read_feature_settings, write_feature_settings

FORMAT_VERSION = 1
MODEL, LEXICON, LANGUAGE_MODEL, DOCUMENT = "model", "lexicon.dict", "lm.arpa", "bundle.json"
BUNDLE = OutputKind("bundle", (f"{MODEL}/*", LEXICON, LANGUAGE_MODEL, DOCUMENT, "hotwords.txt", "report.html"))
MODEL_FILES = (
    *("mdef", "means", "variances", "mixture_weights", "sendump", "senmgau", "transition_matrices"),
    *("feature_transform", "feat.params", "noisedict", "README", "LICENSE"),
)
"""What the decoder reads, and the model's terms."""


@dataclass(frozen=True)
class Bundle:
    """The three parts of a recogniser, and what bundle.json says of them."""

    model: Path
    dictionary: Path
    language_model: Path
    document: dict[str, Any]


class _Floor(msgspec.Struct):
    threshold: int = 0
    min_cookies: int = 0


class _Document(msgspec.Struct):
    """The keys of bundle.json that voxfit reads again."""

    settings: _Floor = msgspec.field(default_factory=_Floor)
    complete: bool = True


def stock_recogniser() -> Bundle:
    """PocketSphinx's US English."""
    folder = Path(get_model_path("en-us"))
    return Bundle(folder / "en-us", folder / "cmudict-en-us.dict", folder / "en-us.lm.bin", {})


def read_bundle(folder: str | Path) -> Bundle | None:
    """None if the folder has no bundle.json."""
    folder = Path(folder).absolute()
    if not (folder / DOCUMENT).is_file():
        return None
    try:
        document = json.loads((folder / DOCUMENT).read_bytes())
        if not (is_newer := document["format_version"] > FORMAT_VERSION):
            msgspec.convert(document, _Document)
    except ValueError, KeyError, TypeError, RecursionError:
        raise VoxfitError(
            f"{folder / DOCUMENT} is damaged. Copy the bundle again, or build it in a new folder."
        ) from None
    if is_newer:
        raise VoxfitError(f"{folder} was written by a newer voxfit. Upgrade to use it.")
    return Bundle(folder / MODEL, folder / LEXICON, folder / LANGUAGE_MODEL, document)


def bundle_output(out: str | Path, inputs: Iterable[str | Path | None] = ()) -> OutputFolder:
    """Call it before the work, so that a folder that cannot be used is refused at once."""
    return OutputFolder(out, BUNDLE, inputs)


def write_bundle(
    output: OutputFolder,
    model: Path,
    dictionary: Dictionary,
    language_model: LanguageModel | Path,
    document: Mapping[str, Any],
    *,
    page: Callable[[dict[str, Any]], str],
    decoder_settings: Mapping[str, object] | None = None,
    hotwords: Iterable[str] = (),
) -> dict[str, Any]:
    """Write all of it or none. A language model that is a file must be ARPA text, perhaps compressed.

    Returns bundle.json, which is `document` with the format's version and the sizes. `page` makes the report from it.
    """
    from voxfit_streams.words.arpa import write_arpa  # loads Polars, which readers of a bundle do not need

    with output.writing() as staging:
        _copy_model(model, staging / MODEL, decoder_settings or {})
        write_dictionary(staging / LEXICON, dictionary)
        if isinstance(language_model, Path):
            plain_copy(language_model, staging).replace(staging / LANGUAGE_MODEL)
        else:
            write_arpa(staging / LANGUAGE_MODEL, language_model)
        _write_kaldi_dictionary(staging / "kaldi", dictionary)
        _write_lines(staging / "hotwords.txt", hotwords)
        sizes = {MODEL: sum(file.stat().st_size for file in (staging / MODEL).iterdir())}
        sizes |= {name: (staging / name).stat().st_size for name in (LEXICON, LANGUAGE_MODEL)}
        whole = {"format_version": FORMAT_VERSION, **document, "decoder_settings": dict(decoder_settings or {})}
        whole["sizes_in_bytes"] = sizes
        _write_lines(staging / DOCUMENT, [json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False)])
        _write_lines(staging / "report.html", [page(whole)])
    return whole


def _copy_model(source: Path, target: Path, decoder_settings: Mapping[str, object]) -> None:
    """The settings go into feat.params, where PocketSphinx finds them by itself."""
    target.mkdir()
    for name in MODEL_FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, target / name)
    settings = read_feature_settings(source / "feat.params")
    write_feature_settings(target / "feat.params", settings | {k: str(v) for k, v in decoder_settings.items()})


def _write_kaldi_dictionary(folder: Path, dictionary: Dictionary) -> None:
    """What utils/prepare_lang.sh takes, with <unk> as its word for all others."""
    folder.mkdir()
    phones = {phone for variants in dictionary.values() for variant in variants for phone in variant}
    entries = (f"{word} {' '.join(variant)}" for word, variants in dictionary.items() for variant in variants)
    _write_lines(folder / "lexicon.txt", ["!SIL SIL", "<unk> SPN", *entries])
    _write_lines(folder / "nonsilence_phones.txt", sorted(phones - {"SIL", "SPN"}))
    _write_lines(folder / "silence_phones.txt", ["SIL", "SPN"])
    _write_lines(folder / "optional_silence.txt", ["SIL"])
    _write_lines(folder / "extra_questions.txt", ["SIL SPN"])


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("\n".join([*lines, ""]), "utf-8", errors="replace", newline="\n")
