import base64
import errno
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metalgo.errors import UsageError
from metalgo_compress.archive import archive_size, write_archive
from metalgo_compress.delivery import deliver
from metalgo_compress.goal import Goal
from metalgo_compress.sizes import format_size, parse_size


@pytest.mark.parametrize(
    ("text", "size"),
    [("5MB", 5_000_000), (" 200 kb", 200_000), ("1.5KiB", 1536), ("8.2MB", 8_200_000), ("900", 900)],
)
def test_sizes_are_read_exactly(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["5M", "1,500KB", "2.5", "-1KB", "0", "", "5 Mbit", float("nan")])
def test_doubtful_sizes_are_refused(text):
    with pytest.raises(UsageError):
        parse_size(text)


@given(st.integers(1, 10**12))
def test_a_size_rounded_up_is_a_budget_that_it_fits(size):
    assert size <= parse_size(format_size(size, round_up=True)) <= 1.01 * size


@given(st.integers(1000, 10**6))
def test_the_allowance_for_email_nearly_fills_the_limit(limit):
    encoded = base64.encodebytes(bytes(Goal(limit, email=True).allowance(["a"]))).replace(b"\n", b"\r\n")
    assert limit - 210 < len(encoded) <= limit


def test_an_archive_has_the_size_foreseen(tmp_path):
    (file := tmp_path / "file").write_bytes(bytes(100))
    write_archive(tmp_path / "a.zip", {"a.webp": file, "été/猫.avif": file})
    assert (tmp_path / "a.zip").stat().st_size == archive_size(200, ["a.webp", "été/猫.avif"])


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_fault_while_moving_restores_everything(tmp_path, monkeypatch, fault):
    (old := tmp_path / "a.jpg").write_bytes(b"old")
    last, rename = tmp_path / "new" / "b.jpg", Path.replace

    def failing(source, target):
        if target == last:
            raise fault
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(type(fault)):
        deliver({old: b"new", last: b"new"}, tmp_path, replacing=lambda: [old])
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_bytes() == b"old"
