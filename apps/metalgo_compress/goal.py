"""The user's limit, and what an archive and mail encoding leave of it for the images."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from metalgo.errors import UsageError
from metalgo_compress.archive import archive_size
from metalgo_compress.sizes import Size, parse_size

Purpose = Literal["email"]

_LINE_BYTES, _LINE_CHARACTERS = 57, 78  # a line of base64 has 76 characters and a CRLF (RFC 2045)
_PER_ATTACHMENT = 200  # its padding, last line break, boundary and usual headers


@dataclass(frozen=True)
class Goal:
    """At most `limit` bytes for the set, or for `each` image, as zipped and mailed."""

    limit: int
    each: bool = False
    zip: bool = False
    email: bool = False

    @classmethod
    def parse(
        cls, budget: Size | None, each: Size | None, *, zip: bool = False, purpose: Purpose | None = None
    ) -> "Goal":
        limits = [limit for limit in (budget, each) if limit is not None]
        if len(limits) != 1:
            raise UsageError("give one limit: --budget 5MB for the whole set, or --each 200KB for each image")
        if zip and each is not None:
            raise UsageError("--zip makes one archive that fits, so it takes --budget, not --each")
        if purpose not in (None, "email"):
            raise UsageError(f"the only purpose is 'email'; got {purpose!r}")
        return cls(parse_size(limits[0]), each is not None, zip, purpose == "email")

    @property
    def terms(self) -> str:
        """How bytes are counted, as words to follow a size."""
        words = {" each": self.each, " as a zip": self.zip, " in an email": self.email}
        return "".join(word for word, applies in words.items() if applies)

    def charge(self, sizes: Sequence[int]) -> int:
        """What delivered files of these sizes count against the limit."""
        return self._mailed(max(sizes), 1) if self.each else self._mailed(sum(sizes), len(sizes))

    def cost(self, payload: int, names: Sequence[str]) -> int:
        """The least limit that leaves `payload` bytes for the images with these names, or for each."""
        if self.zip:
            return self._mailed(archive_size(payload, names), 1)
        return self._mailed(payload, 1 if self.each else len(names))

    def allowance(self, names: Sequence[str]) -> int:
        """The most bytes that the images may have. With none to spare it is 1, which no image fits."""
        payloads = range(1, self.limit + 1)
        return max(1, bisect_right(payloads, self.limit, key=lambda payload: self.cost(payload, names)))

    def _mailed(self, size: int, files: int) -> int:
        return size * _LINE_CHARACTERS // _LINE_BYTES + files * _PER_ATTACHMENT if self.email else size
