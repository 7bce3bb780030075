"""OCR profiles, and picking a system that suits the language and the machine."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from metalgo import Engine, Profile, UsageError, Voting
from metalgo.architect.setup import Setup
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo_ocr import tesseract
from metalgo_ocr.engines import EMBEDDED, ENGINES, TESSERACT
from metalgo_ocr.languages import ppocr_reads
from metalgo_ocr.lexicon import has_lexicon
from metalgo_ocr.outside import OutsideReader, PageReader

SHIPPED_PROFILE = Path(__file__).with_name("models") / "default.profile"


def set_up(
    profile: Profile | StrPath | None = None, engines: Mapping[str, PageReader] | None = None
) -> Setup:
    outside = [OutsideReader(name, "", source) for name, source in (engines or {}).items()]
    if profile is None:
        profile = shipped_profile()
    elif not isinstance(profile, Profile):
        profile = Profile.load(profile, [*ENGINES, *outside], app="ocr")
    return Setup(profile, ENGINES, outside)


@cache
def shipped_profile() -> Profile:
    return Profile.load(SHIPPED_PROFILE, ENGINES)


def able_engines(setup: Setup, languages: tuple[str, ...]) -> set[str]:
    """The names of those that can read these languages on this machine."""
    embedded = EMBEDDED if ppocr_reads(languages) else ()
    external = () if tesseract.lack(languages) else TESSERACT
    return {engine.name for engine in (*setup.outside, *embedded, *external)}


def suitable_system(setup: Setup, using: str | None, languages: tuple[str, ...]) -> tuple[Engine, str | None]:
    """Return the system to run, and a warning if it has to do without Tesseract.

    A default that was fitted on engines that cannot run here gives way to one that was not.
    """
    system, lack, embedded = setup.system(using), tesseract.lack(languages), ppocr_reads(languages)
    if not embedded and lack:
        raise UsageError(f"Only Tesseract can read {'+'.join(languages)}, and {lack}.")
    names = {engine.name for engine in leaves(system)}
    able = able_engines(setup, languages)
    if not names & able:
        raise UsageError(
            f"{system.name} cannot run: {lack if embedded else 'it cannot read ' + '+'.join(languages)}."
        )
    warning = (
        f"{lack}. Reading with the embedded engines alone, which makes more errors."
        if lack and names - able
        else None
    )
    if using or names & {engine.name for engine in setup.outside}:
        return system, warning
    if names - able:
        system = setup.system("embedded-decisioner" if embedded else "tesseract-voting")
    is_fitted = setup.profile.settings.get("languages") == sorted(languages)
    if embedded and not has_lexicon(languages) and not is_fitted:
        system = Voting([engine for engine in ENGINES if engine.name in able])
    return system, warning
