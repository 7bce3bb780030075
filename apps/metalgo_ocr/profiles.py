"""OCR profiles, and picking a system that suits the language and the machine."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from metalgo import Engine, Failure, Profile, UsageError, Voting
from metalgo.architect.setup import Setup
from metalgo.engines import attempt
from metalgo.files import StrPath
from metalgo.patterns.base import leaves
from metalgo_ocr import tesseract
from metalgo_ocr.engines import EMBEDDED, ENGINES, TESSERACT
from metalgo_ocr.languages import package, ppocr_reads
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


def tesseract_lack(languages: tuple[str, ...]) -> str | None:
    """Say what keeps Tesseract from reading these languages, and how to get it."""
    if not tesseract.is_installed():
        packages = "".join(f" {package(code)}" for code in languages if code != "eng")
        return f"Tesseract is missing; install it, on Debian with `sudo apt install tesseract-ocr{packages}`"
    if isinstance(installed := attempt("tesseract", tesseract.languages), Failure):
        return installed.cause
    if missing := [code for code in languages if code not in installed]:
        packages = " ".join(map(package, missing))
        return f"Tesseract lacks the language {', '.join(missing)}; on Debian, `sudo apt install {packages}`"
    return None


def suitable_system(setup: Setup, using: str | None, languages: tuple[str, ...]) -> tuple[Engine, str | None]:
    """Return the system to run, and a warning if it has to do without Tesseract.

    A default that was fitted on engines that cannot run here gives way to one that was not.
    """
    system, lack, embedded = setup.system(using), tesseract_lack(languages), ppocr_reads(languages)
    if not embedded and lack:
        raise UsageError(f"Only Tesseract can read {'+'.join(languages)}, and {lack}.")
    names = {engine.name for engine in leaves(system)}
    able = {
        engine.name
        for engine in (*setup.outside, *(EMBEDDED if embedded else ()), *(() if lack else TESSERACT))
    }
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
    if embedded and not has_lexicon(languages):
        system = Voting([engine for engine in ENGINES if engine.name in able])
    return system, warning
