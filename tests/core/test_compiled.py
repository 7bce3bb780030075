from numba.core.caching import CacheImpl

from metalgo.compiled import compiled


def test_it_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert compiled(lambda number: number + 1)(1) == 2
