"""The Python call."""

from pathlib import Path

from metalgo.errors import InputError, UsageError
from metalgo.files import StrPath
from metalgo_compress.goal import Goal, Purpose
from metalgo_compress.intake import Sources, as_files, find_images
from metalgo_compress.packing import Destination, pack
from metalgo_compress.results import Compressed, CompressedImage
from metalgo_compress.settings import Effort, Format, Settings, Strategy
from metalgo_compress.sizes import Size


def compress(
    images: Sources,
    *,
    budget: Size | None = None,
    each: Size | None = None,
    out: StrPath | None = None,
    format: Format = Settings.format,
    effort: Effort = Settings.effort,
    using: Strategy = Settings.using,
    resize: bool = Settings.resize,
    min_size: int = Settings.min_size,
    min_quality: float = Settings.min_quality,
    keep_location: bool = Settings.keep_location,
    zip: bool = False,
    purpose: Purpose | None = None,
    force: bool = False,
    jobs: int | None = 1,
) -> Compressed:
    """Fit images into a budget, looking as good as they can.

    Parameters
    ----------
    images
        One or several files, folders, Pillow images, or arrays of shape (height, width[, channels]) that
        hold uint8, uint16, or floats from 0 to 1. The Nth, if it is in memory, is named `image-N`.
    budget, each
        The limit for the whole set, or for each image: bytes, or text such as "5MB". Give one of them.
    out
        The folder to write to. Without it, the files are returned in memory.
    format, effort, using, resize, min_size, min_quality, keep_location, zip, force
        As the options of `metalgo compress run`.
    purpose
        "email" counts bytes as mail encodes them.
    jobs
        Images to work on at once; None for all cores.

    Raises
    ------
    BudgetError
        If the limit cannot be met. Its `smallest` is the least that can, in bytes. Nothing is written.
    InputError
        If every input fails. If only some do, they are in the result's `failures`.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> result = compress(astronaut(), budget="40KB")
    >>> result.images[0].name, len(result.images[0].data) <= 40_000
    ('image-1.jpg', True)
    """
    goal = Goal.parse(budget, each, zip=zip, purpose=purpose)
    settings = Settings(
        format=format,
        effort=effort,
        using=using,
        resize=resize,
        min_size=min_size,
        min_quality=min_quality,
        keep_location=keep_location,
    )
    if zip and out is None:
        raise UsageError("zip=True needs a place for the archive; give out='images.zip'")
    with as_files(images) as paths:
        place = None if out is None else Path(out)
        intake = find_images(paths, out=place, own=[place])
        to = Destination.checked(place, intake, zip=zip, force=force) if place else None
        with pack(intake, goal, settings, jobs=jobs, quiet=True) as packed:
            if not packed.images:
                raise InputError("; ".join(packed.plan.failures.values()))
            if to:
                packed.deliver(to)
            outputs = [
                CompressedImage.of(
                    image, name, to.folder / name if to and not zip else image.chosen.file.read_bytes()
                )
                for name, image in packed.images.items()
            ]
    plan, archive = packed.plan, to.archive if to else None
    return Compressed(outputs, plan.stages, plan.failures, intake.left_out, list(intake.names), archive)
