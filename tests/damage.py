"""Valid files with a few edits, which reach deeper into a parser than random bytes do."""

from hypothesis import strategies as st

PIECES = [*(bytes([byte]) for byte in b"\0\xff\x7f\n\r\t ,;\"'\\=-.09ex[]{}"), b"nan", b"null", b"9" * 30, b"e999"]
NEAR_AN_END = 400
"""Of a long binary file, the edits fall where its structure is."""


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        distance = draw(st.integers(0, min(len(content), NEAR_AN_END)))
        at, piece = draw(st.sampled_from([distance, len(content) - distance])), draw(st.sampled_from([b"", *PIECES]))
        content = (
            content[:at] + piece + content[at + draw(st.sampled_from([len(piece), len(piece), 0, 1, 9, 1 << 30])) :]
        )
    return content
