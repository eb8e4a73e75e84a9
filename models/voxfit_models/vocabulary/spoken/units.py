"""English units of measure, as they are typed right after a number."""

_PLURAL = {
    "kb": "kilobytes", "mb": "megabytes", "gb": "gigabytes", "tb": "terabytes",
    "kbps": "kilobits", "mbps": "megabits", "gbps": "gigabits",
    "mp": "megapixels", "px": "pixels",
    "mm": "millimeters", "cm": "centimeters", "km": "kilometers", "yd": "yards", "yds": "yards",
    "mg": "milligrams", "kg": "kilograms", "oz": "ounces", "lb": "pounds", "lbs": "pounds",
    "ml": "milliliters", "qt": "quarts", "gal": "gallons",
    "kw": "kilowatts", "db": "decibels", "mah": "milliamp hours", "ah": "amp hours", "mph": "miles per hour",
    "hr": "hours", "hrs": "hours", "min": "minutes", "mins": "minutes", "sec": "seconds",
    "yr": "years", "yrs": "years", "pcs": "pieces",
}  # fmt: skip
# These describe a thing, and stay singular: a fifty five inch tv, an eighteen volt drill.
_UNCHANGING = {
    "in": "inch", "ft": "foot", "'": "foot", "sqft": "square foot", "w": "watt", "v": "volt",
    "hz": "hertz", "khz": "kilohertz", "mhz": "megahertz", "ghz": "gigahertz", "hp": "horsepower",
    "pk": "pack", "pc": "piece", "ct": "count", "°f": "degrees fahrenheit", "°c": "degrees celsius",
}  # fmt: skip

UNITS = _PLURAL | _UNCHANGING
"""Most single letters are left out, because they are said as letters: 4k, 3d, 4g, 5s."""

MULTIPLIERS = {"k": "thousand", "m": "million", "mm": "million", "b": "billion", "bn": "billion"}
"""After an amount of money."""


def singular(words: list[str]) -> list[str]:
    """Of a unit or a currency."""
    is_plural = [word.endswith("s") and word != "celsius" for word in words]
    return [word[:-1] if plural else word for word, plural in zip(words, is_plural, strict=True)]
