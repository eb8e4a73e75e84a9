"""The languages in which numbers can be read, and the names of symbols in some of them."""

from functools import cache

from voxfit_models.errors import UsageError

_BROKEN = {"am"}
"""num2words never returns from some numbers in these."""

_SYMBOLS = ("&", "@", "%", "+", "=", "#", "°", "dot", "slash", "point", "by", '"', "$", "€", "£")
_NAMES = {
    "en": "and|at|percent|plus|equals|number|degrees|dot|slash|point|by|inch|dollars|euros|pounds",
    "de": "und|at|prozent|plus|gleich|nummer|grad|punkt|slash|komma|mal|zoll|dollar|euro|pfund",
    "es": "y|arroba|por ciento|más|igual|número|grados|punto|barra|coma|por|pulgadas|dólares|euros|libras",
    "fr": "et|arobase|pour cent|plus|égale|numéro|degrés|point|slash|virgule|par|pouces|dollars|euros|livres",
    "it": "e|chiocciola|per cento|più|uguale|numero|gradi|punto|barra|virgola|per|pollici|dollari|euro|sterline",
    "nl": "en|apenstaartje|procent|plus|is|nummer|graden|punt|slash|komma|bij|inch|dollar|euro|pond",
    "pt": "e|arroba|por cento|mais|igual|número|graus|ponto|barra|vírgula|por|polegadas|dólares|euros|libras",
}
_ONLY_IN_ENGLISH = {"¥": "yen", "₹": "rupees", "¢": "cents", "²": "squared", "³": "cubed", "sharp": "sharp"}
_WITH_DECIMAL_POINT = {"bn", "cy", "en", "he", "ja", "kn", "ko", "te", "th"}
"""The others write a decimal comma, and may group thousands with dots."""


@cache
def language_code(language: str) -> str:
    """The code by which num2words knows a language such as de, pt-BR or en_GB."""
    from num2words import CONVERTER_CLASSES

    main, _, region = language.strip().replace("-", "_").partition("_")
    known = CONVERTER_CLASSES.keys() - _BROKEN
    for code in (f"{main.lower()}_{region.upper()}", main.lower()):
        if code in known:
            return code
    raise UsageError(f"`language` {language} is unknown. Use one of {', '.join(sorted(known))}.")


def has_decimal_point(code: str) -> bool:
    return code.partition("_")[0] in _WITH_DECIMAL_POINT


def symbol_names(code: str) -> dict[str, list[str]]:
    """A symbol that has no name here is not said: a word of another language would be worse than none."""
    from num2words import CONVERTER_CLASSES

    main = code.partition("_")[0]
    if main not in _NAMES:
        point = getattr(CONVERTER_CLASSES[code], "pointword", "")
        point = point if isinstance(point, str) else point[0]
        return {"point": [] if point.startswith("(") else point.lower().split()}
    names = dict(zip(_SYMBOLS, _NAMES[main].split("|"), strict=True)) | (_ONLY_IN_ENGLISH if main == "en" else {})
    return {symbol: name.split() for symbol, name in names.items()}
