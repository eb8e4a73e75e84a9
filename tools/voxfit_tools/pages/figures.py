"""How numbers are written."""


def number(value: float | None, places: int = 0) -> str:
    return "–" if value is None else f"{value:,.{places}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    return f"{count / 1e6:,.2f} MB" if count >= 1e6 else f"{count / 1e3:,.0f} kB"


def percent(fraction: float | None, places: int = 2) -> str:
    return "–" if fraction is None else f"{fraction:.{places}%}"


def short_percent(fraction: float) -> str:
    return f"{fraction * 100:.6g}%"


def interval(bounds: tuple[float, float] | None) -> str:
    return "–" if bounds is None else f"{bounds[0] * 100:.2f}–{bounds[1]:.2%}"
