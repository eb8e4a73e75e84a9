"""A reference above its hypothesis, word against word."""

from collections.abc import Iterable

from rich.cells import cell_len

from voxfit_tools.recognition.scoring.edit_path import Pair

LABELS = ("REF:", "HYP:", "    ")


def alignment_view(pairs: Iterable[Pair], width: int = 100) -> str:
    """Stars fill a gap, and S, D or I stands under each error. Long utterances wrap at `width`."""
    blocks, used = [list(LABELS)], len(LABELS[0])
    for said, heard in pairs:
        size = max(1, cell_len(said or ""), cell_len(heard or ""))
        if used + 1 + size > width and used > len(LABELS[0]):
            blocks.append(list(LABELS))
            used = len(LABELS[0])
        mark = "I" if said is None else "D" if heard is None else "" if said == heard else "S"
        for line, cell in enumerate((said or "*" * size, heard or "*" * size, mark)):
            blocks[-1][line] += " " + cell + " " * (size - cell_len(cell))
        used += 1 + size
    return "\n".join(line.rstrip() for block in blocks for line in block)
