import gzip
from collections import Counter

import polars as pl
import pytest

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.demo import log
from voxfit_streams.logs.demo.log import shop_days, write_demo_log


def words(day):
    return Counter(word for query in day["query"] for word in query.lower().split())


def test_the_log_is_seeded_and_in_order_and_its_cookies_return():
    table = pl.concat(shop_days(2000, 7))
    assert table.equals(pl.concat(shop_days(2000, 7))) and not table.equals(pl.concat(shop_days(2000, 7, seed=1)))
    assert table.columns == ["cookie", "timestamp", "query"] and table["timestamp"].is_sorted()
    assert not table["query"].has_nulls() and len(table) == pytest.approx(14_000, rel=0.03)
    days = table.group_by("cookie").agg(days=pl.col("timestamp").str.head(10).n_unique())["days"]
    assert 0.1 < (days > 1).mean() < 0.5


def test_an_old_vocabulary_goes_stale_as_fast_as_the_drift_says():
    def share_unseen(drift):
        *early, last = map(words, shop_days(3000, 11, drift=drift))
        known = sum(early[:4], Counter())
        return sum(count for word, count in last.items() if word not in known) / last.total()

    still, usual, fast = map(share_unseen, (0, 1, 8))
    assert still < 0.006 < usual < 0.03 < fast


def test_only_a_demo_log_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "shop_days", lambda: shop_days(10, 1))
    path = tmp_path / "demo-log.tsv.gz"
    path.write_bytes(gzip.compress(b"cookie\ttimestamp\tquery\nmine"))
    with pytest.raises(VoxfitError, match="would be replaced"):
        write_demo_log(tmp_path)
    path.write_bytes(
        gzip.compress(b"cookie\ttimestamp\tquery\n7f361fb52f127737\t2011-10-04T00:00:04Z\tlefi bode bumo\n")
    )
    assert write_demo_log(tmp_path) == write_demo_log(tmp_path) == path
    assert b"lefi" not in gzip.decompress(path.read_bytes())
