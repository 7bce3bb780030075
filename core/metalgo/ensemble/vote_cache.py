"""The votes that stored models have cast, kept so that they need not be worked out again."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metalgo.architect.profile import Profile
from metalgo.arrays import Integers
from metalgo.errors import UsageError

_APP = "stored votes"
_LEAST_SIZE = 2**16  # a smaller file counts as this many bytes, which also bounds the number of files


@dataclass(frozen=True)
class VoteCache:
    """A `folder` of at most `limit` bytes, from which the entries that were used longest ago are dropped.

    Any file may vanish at any time, and the folder may be read-only: both only cost time.
    """

    folder: Path
    limit: int

    def votes(self, key: str, work_out: Callable[[], Integers]) -> Integers:
        path = self.folder / f"{key}.votes"
        with suppress(OSError):
            os.utime(path)
        with suppress(OSError, UsageError, KeyError):  # absent or damaged
            return np.asarray(Profile.load(path, app=_APP).settings["votes"])
        votes = work_out()
        if votes.nbytes <= self.limit:
            with suppress(OSError, UsageError):  # read-only, or more than a profile holds
                Profile({}, _APP, {"votes": votes}).save(path)
        self._trim()
        return votes

    def _trim(self) -> None:
        """Drop the oldest files, among which are the drafts of writers that were killed."""
        entries = []
        for path in self.folder.glob("*.votes"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, max(status.st_size, _LEAST_SIZE), path))
        room = self.limit
        for _, size, path in sorted(entries, reverse=True):
            if (room := room - size) < 0:
                with suppress(OSError):
                    path.unlink()
