"""What the store's customers type, and how that changes."""

import numpy as np
import polars as pl

from voxfit_streams.logs.demo.catalogue import Choices, entries, invent_names, misspell, read_catalogue, sometimes

BRANDS_A_DEPARTMENT = 9
LAUNCHES_A_DAY = 1.0
RISE_DAYS, FADE_DAYS = 5, 14
"""A new product's searches climb for about the first, and then fall by two thirds in each of the second."""
OLDEST_LAUNCH_DAYS = 90

# Shares of all queries.
NEW_PRODUCTS, SEASON_AT_ITS_PEAK, QUESTIONS, PART_NUMBERS, MISSPELT, CAPITALISED = 0.13, 0.06, 0.02, 0.002, 0.008, 0.08


class Shop:
    """Its `age` is in days, and runs faster or slower than the calendar to set the rate of drift."""

    def __init__(self, random: np.random.Generator, greatest_age: float) -> None:
        self._random, catalogue = random, read_catalogue()
        departments = list(catalogue["departments"].values())
        self.departments = len(departments)
        self._products = Choices([entries(each["products"]) for each in departments])
        self._before = Choices([entries(f"{each['before']}, {catalogue['before']}") for each in departments])
        self._after = Choices([entries(f"{each['after']}, {catalogue['after']}") for each in departments])
        sizes = {name: entries(listed) for each in departments for name, listed in each["sizes"].items()}
        self._sizes = Choices([sizes.get(name, [""]) for name in self._products.phrases])
        self._questions = Choices([entries(catalogue["questions"])])
        self._seasons = catalogue["seasons"]
        self._seasonal = Choices([entries(season["queries"]) for season in self._seasons])

        launches, brands = (
            int((OLDEST_LAUNCH_DAYS + greatest_age) * LAUNCHES_A_DAY),
            BRANDS_A_DEPARTMENT * len(departments),
        )
        names = invent_names(random, brands + launches)
        self._brands = Choices(
            [names[first : first + BRANDS_A_DEPARTMENT] for first in range(0, brands, BRANDS_A_DEPARTMENT)]
        )
        self._launched = random.uniform(-OLDEST_LAUNCH_DAYS, greatest_age, launches)
        self._appeal = random.lognormal(0, 0.9, launches)
        kinds = self._products.draw(random, random.integers(0, len(departments), launches))
        models = Choices([entries(catalogue["models"])]).draw(random, np.zeros(launches))
        self._new_products = pl.DataFrame({"name": names[brands:], "model": models, "kind": kinds})

    def queries(self, departments: np.ndarray, age: float) -> pl.Series:
        """One for each of these departments, though some turn to other things."""
        random, queries = self._random, self._for_products(departments)
        in_season = SEASON_AT_ITS_PEAK * np.array(
            [_in_season(age, season["peak"], season["days"]) for season in self._seasons]
        )

        def some_rows(share: float) -> np.ndarray:
            return np.flatnonzero(random.random(len(queries)) < share)

        rows = some_rows(NEW_PRODUCTS)
        queries.scatter(rows, self._for_new_products(len(rows), age))
        for season, share in enumerate(in_season):
            rows = some_rows(share)
            queries.scatter(rows, self._seasonal.draw(random, np.full(len(rows), season)))
        rows = some_rows(QUESTIONS)
        queries.scatter(rows, self._questions.draw(random, np.zeros(len(rows))))
        rows = some_rows(PART_NUMBERS)
        queries.scatter(rows, pl.Series([self._part_number() for _ in rows], dtype=pl.String))
        rows = some_rows(MISSPELT)
        slips = [misspell(query, *random.random(2)) for query in queries.gather(rows)]
        queries.scatter(rows, pl.Series(slips, dtype=pl.String))
        rows = some_rows(CAPITALISED)
        typed = queries.gather(rows)
        return queries.scatter(rows, typed.str.head(1).str.to_uppercase() + typed.str.slice(1))

    def _for_products(self, departments: np.ndarray) -> pl.Series:
        random = self._random
        products = self._products.places(random, departments)
        before = self._before.draw(random, departments, 0.3).fill_null(self._brands.draw(random, departments, 0.2))
        size = self._sizes.draw(random, products, 0.4).replace("", None)
        after = size.fill_null(self._after.draw(random, departments, 0.15))
        return _joined(before, self._products.phrases.gather(products), after)

    def _for_new_products(self, count: int, age: float) -> pl.Series:
        random, days = self._random, np.maximum(age - self._launched, 0)
        interest = self._appeal * (1 - np.exp(-((days / RISE_DAYS) ** 2))) * np.exp(-days / FADE_DAYS)
        chosen = self._new_products[random.choice(len(interest), count, p=interest / interest.sum())]
        return _joined(chosen["name"], sometimes(random, chosen["model"], 0.4), sometimes(random, chosen["kind"], 0.5))

    def _part_number(self) -> str:
        first, second, number = self._random.integers([ord("a"), ord("a"), 100], [ord("z"), ord("z"), 10_000])
        return f"{chr(first)}{chr(second)}-{number}"


def _in_season(age: float, peak: int, days: int) -> float:
    """From 0 to 1. Interest builds up slowly, and is gone a few days after the peak."""
    since = (age - peak + 182) % 365 - 182
    return float(np.exp(-((since / (days if since < 0 else 3)) ** 2)))


def _joined(*parts: pl.Series) -> pl.Series:
    named = [part.alias(str(place)) for place, part in enumerate(parts)]
    return pl.select(pl.concat_str(named, separator=" ", ignore_nulls=True)).to_series()
