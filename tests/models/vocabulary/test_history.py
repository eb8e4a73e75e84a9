from datetime import timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import vocabulary_oracle as oracle
from voxfit_models.vocabulary.curve import Curve, steps_of, trace
from voxfit_models.vocabulary.daily_counts import DailyCounter
from voxfit_models.vocabulary.days import day_date, day_number
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.history import History, SlidingWindow
from voxfit_models.vocabulary.lexicon import Lexicon
from voxfit_models.vocabulary.queries import Queries
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay, ranks_of
from voxfit_models.vocabulary.tokens import tokenise

SECRET, FIRST = Secret(), day_number(oracle.FIRST_DAY)
days = st.integers(0, 7).map(lambda offset: oracle.FIRST_DAY + timedelta(offset))
events = st.tuples(days, st.sampled_from([None, *"abcdef"]), st.sampled_from(["x", "y", "x z", "x x ?"]))


@settings(max_examples=300)
@given(st.lists(events, min_size=20, max_size=80), st.integers(1, 5), st.integers(1, 5), st.integers(1, 4))
def test_days_in_any_order_and_a_sliding_window_equal_the_oracle(log, min_cookies, length, lowest):
    lexicon, counter = Lexicon(Rules(), SECRET), DailyCounter(min_cookies)
    for event in log:
        counter.add(day_number(event[0]), lexicon.read(tokenise(Events.of([event]), SECRET)))
    history, numbers = History.of_frequent(counter.finish(), len(lexicon), min_cookies, lowest)
    history.prepare(FIRST + 1, range(FIRST + 3, FIRST + 7))  # the other windows take a pass of their own
    sliding, words = SlidingWindow(history), lexicon.spellings(numbers).strings()
    for last in range(FIRST, FIRST + 9):
        strengths = sliding.strengths(last - length + 1, last).tolist()
        found = {word: count for word, count in zip(words, strengths, strict=True) if count >= lowest}
        assert found == oracle.vocabulary(log, day_date(last - length + 1), day_date(last), lowest, min_cookies)


@given(st.lists(st.tuples(events, st.integers(1, 9)), min_size=1))
def test_a_weight_counts_as_that_many_rows(rows):
    rules, figures = Rules(target=0.3), []
    weighted = Events.of([event for event, _ in rows])
    weighted = Events(weighted.days, weighted.cookies, weighted.queries, np.array([weight for _, weight in rows]))
    for some in (weighted, Events.of([event for event, weight in rows for _ in range(weight)])):
        lexicon, counter = Lexicon(rules, SECRET), DailyCounter(2)
        words = lexicon.read(tokenise(some, SECRET))
        counter.add(0, words)
        held = HeldOutDay([Queries.of(words)])
        counts = counter.finish()[0].counts
        thresholds, steps = steps_of(counts)
        curve = Curve.of(thresholds, trace(held, steps, len(thresholds), rules))
        figures.append([counts.tolist(), words.dropped_tokens, held.scores(ranks_of(counts, [9, 3]), 2, rules)])
        figures[-1] += [curve.oov_words.tolist(), curve.cookies_within_target.tolist()]
    assert figures[0] == figures[1]
