"""Damaged files are read or refused with a VoxfitError, and never end in another exception."""

import json
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxfit
from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.model import MixtureModel
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx.language_model import read_grammar
from voxfit_tools.recognition.sphinx_model import export_model, read_model

ODD_TEXT = [*'\n\t\r\0 ,;|"{}[]()<>/@*+=.-', "nan", "inf", "1e999", "null", "\ufeff", "é", "../", "x" * 300, "9" * 5000]
ODD_BYTES = [b"\xff", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", bytes(4), b"\x01\0\0\0", b"\x80"]
MANIFEST_LINE = {"audio_filepath": "a.wav", "text": "ma", "offset": 0.1, "duration": 0.2, "speaker": 7}
CORPORA = {
    "metadata.csv": 'file_name,transcription,speaker\na.wav,"Ma, me.",ann\nb.wav,2 moss,bo\n',
    "validated.tsv": "client_id\tpath\tsentence\nann\ta.wav\tMa me\nbo\tb.wav\tMoss\n",
    "manifest.json": f"{json.dumps(MANIFEST_LINE)}\n{json.dumps(MANIFEST_LINE | {'offset': 0.3, 'speaker': 8})}\n",
    "1.trans.txt": "a MA ME\nb MOSS\n",
    "wav.scp": "r a.wav\ns b.wav\n",
    "segments": "a r 0.1 0.3\nb s 0 -1 0\n",
    "utt2spk": "a ann\nb bo\n",
    "text": "a ma me\nb moss\n",
}
KALDI_FILES = ("wav.scp", "segments", "utt2spk", "text")
TRANSCRIPTS = [
    'id,reference,hypothesis\nu1,"yes, please",yes\nu2,no,\n',
    "u1|{ ann / anne } said { um / @ }\nu2|no\n",
    "u1\tyes please\nu2\tno\n",
    "<s> yes </s> (u1 -20)\nno (u2)\n",
]
GRAMMAR = "#JSGF V1.0;\ngrammar g;\n<n> = /2/ ma | /1/ me {tag}; // note\npublic <s> = [moss] (<n>)+ knee*;\n"


@st.composite
def damaged(draw, content):
    """A few stretches are cut out, or replaced by what parsers tend to trip over."""
    patches = st.sampled_from([b"", *ODD_BYTES, *(text.encode() for text in ODD_TEXT)])
    for _ in range(draw(st.integers(1, 3))):
        start, patch = draw(st.integers(0, len(content)) | st.integers(0, min(len(content), 120))), draw(patches)
        content = content[:start] + patch + content[start + draw(st.sampled_from([0, 1, len(patch), len(content)])) :]
    return content


@contextmanager
def read_or_refused():
    with tempfile.TemporaryDirectory() as folder, suppress(VoxfitError):
        yield Path(folder)


@pytest.mark.parametrize("name", CORPORA)
@given(data=st.data())
def test_corpus_layouts(toy, name, data):
    with read_or_refused() as folder:
        for audio in ("a.wav", "b.wav"):
            (folder / audio).symlink_to(toy.corpus / "wav/test0/test0-0.wav")
        shutil.copy(toy.corpus / "etc/toy.dic", folder)
        for other in KALDI_FILES if name in KALDI_FILES else ():
            (folder / other).write_text(CORPORA[other])
        (folder / name).write_bytes(data.draw(damaged(CORPORA[name].encode())))
        assert all(seconds(each) > 0 for part in ("train", "test") for each in Corpus(folder).utterances(part))


@pytest.mark.parametrize("text", TRANSCRIPTS)
@given(data=st.data())
def test_transcripts_and_tables(text, data):
    with read_or_refused() as folder:
        (folder / "clean").write_text(text)
        (folder / "damaged").write_bytes(data.draw(damaged(text.encode())))
        found = voxfit.wer(folder / "damaged", folder / data.draw(st.sampled_from(["clean", "damaged"])))
        assert found["hits"] + found["substitutions"] + found["deletions"] == found["words"]


@pytest.fixture(scope="module")
def packed(toy, tmp_path_factory):
    base, folder = read_model(toy.model), tmp_path_factory.mktemp("packed")
    sizes = 1 + np.arange(base.definition.senone_count) % 3
    means = np.random.default_rng(0).normal(size=(sizes.sum(), base.dimensions))
    export_model(
        MixtureModel(np.arange(len(sizes)), sizes, np.repeat(1 / sizes, sizes), means, means**2 + 1), base, folder
    )
    assert read_model(folder).packed
    return folder


@pytest.mark.parametrize("name", ["mdef", "senmgau"])
@given(data=st.data())
def test_packed_models(packed, name, data):
    with read_or_refused() as folder:
        shutil.copytree(packed, folder / "model")
        (folder / "model" / name).write_bytes(data.draw(damaged((packed / name).read_bytes())))
        model = read_model(folder / "model")
        export_model(model.mixtures(), model, folder / "again")


@settings(max_examples=10)  # Each starts a process.
@given(damaged(GRAMMAR.encode()))
def test_grammars(content):
    with read_or_refused() as folder:
        (folder / "g.gram").write_bytes(content)
        grammar = read_grammar(folder / "g.gram")
        assert {word for words in grammar.sentences(5) for word in words} == set(grammar.words)
