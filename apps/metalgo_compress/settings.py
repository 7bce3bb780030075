"""What a user can choose."""

from dataclasses import dataclass
from typing import Literal, get_args

from metalgo.errors import UsageError

Format = Literal["portable", "best", "jpeg", "webp", "avif"]
Effort = Literal["fast", "normal", "max"]
Strategy = Literal["balanced", "uniform", "equal-scores", "equal-bytes"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """No image goes below `min_size` pixels on its long side, or `min_quality` at its final size."""

    format: Format = "portable"
    effort: Effort = "normal"
    using: Strategy = "balanced"
    resize: bool = True
    min_size: int = 640
    min_quality: float = 30
    keep_location: bool = False

    def __post_init__(self) -> None:
        for name, kind in (("format", Format), ("effort", Effort), ("using", Strategy)):
            if (value := getattr(self, name)) not in get_args(kind):
                raise UsageError(f"{name} must be one of {', '.join(get_args(kind))}; got {value!r}.")
        if self.min_size < 1 or not self.min_quality <= 100:
            raise UsageError(
                "The least size is 1 pixel or more, and the least quality 100 or less; "
                f"got {self.min_size} and {self.min_quality}."
            )
