"""Telling ECG leads from other channels by their names, and finding the leads a caller asks for."""

import re
from collections.abc import Sequence
from numbers import Integral

from metalgo.errors import InputError, UsageError
from metalgo_ecg.io.rates import is_supported

Leads = Sequence[str | int] | str | int | None

# Each pattern is matched against whole words of a name.
_ECG = re.compile(
    r"\w*e[ck]g\w*|(lead|ableitung|d[eé]rivation)\w*|(ml|d)?i{1,3}|av[rlf]|m?v[1-9]r?|v|mcl\d?|ml\d"
    r"|(cm|cc|cs)\d|d[1-3]|v[xyz]"
)
_OTHER = re.compile(
    r"(e[emo]g|eda|gsr|ppg|pcg|scg|icg|pleth|resp|spo2|sao2|co2|etco2|temp|acc|gyr|mag|press|puls"
    r"|abp|art|nibp|bp|cvp|pap|icp|airflow|flow|nasal|thor|abd|snore|chin|leg|pos|light|lux|batt|rssi"
    r"|mark|event|trig|status|annot|label|class|quality|flag|peak|onset|offset|phase|time|zeit|date|datum"
    r"|hr|rr|ibi|rate|heartrate|index|count|packet|frame|seq|nseq|id|age|subject|patient|activity|off|sqi)"
    r"(s|er|ger|ation|ations|iration|erature|el|elerometer|eleration|o|oscope|ure|e|ax|o?men|ition|ery|stamp)?"
    r"[xyz]?\d*"
    r"|mmhg|cmh2o|kpa|bpm|degc|ohm|g|%|°c|fp[12z]|[fcpo]z|[fot][1-8]|[cp][34]"
)


def words(name: str) -> list[str]:
    """Split a name such as `ECG_LeadII (mV)` into lower-case words."""
    return re.findall(r"%|°c|[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold())


def is_ecg(name: str, unit: str = "") -> bool:
    return any(map(_ECG.fullmatch, words(name))) and not _is_other(name, unit)


def _is_other(name: str, unit: str) -> bool:
    parts = words(f"{name} {unit}")
    # After "ECG", a word such as C3 or "leg" tells where the electrode is.
    if "ecg" in parts or "ekg" in parts:
        parts = [word for word in parts if not re.fullmatch(r"[a-z]\d|leg|thor\w*|abd\w*", word)]
    return any(map(_OTHER.fullmatch, parts))


def as_keys(leads: Leads) -> list[str | int]:
    """Return the caller's choice as names and indices; it is empty when the choice is ours."""
    keys: list[str | int] = []
    for lead in [] if leads is None else [leads] if isinstance(leads, str | int | Integral) else leads:
        if not isinstance(lead, str | Integral) or re.fullmatch(r"-\d+|\s*", str(lead)):
            raise UsageError(f"a lead is a name or an index from 0, not {lead!r}")
        key = str(lead).strip()
        keys.append(int(key) if key.isdecimal() else key)
    return keys


def choose_leads(names: Sequence[str], units: Sequence[str], leads: Leads) -> list[int]:
    """Return the channels asked for; by default those named as ECG, else all not named as something else."""
    if not names:
        raise InputError("a recording needs a channel of numbers, and this has none; export the ECG itself")
    if keys := as_keys(leads):
        return list(dict.fromkeys(_find(key, names) for key in keys))
    channels = list(enumerate(zip(names, units, strict=True)))
    chosen = [index for index, channel in channels if is_ecg(*channel)]
    chosen = chosen or [index for index, channel in channels if not _is_other(*channel)]
    if not chosen:
        raise InputError(f"no channel is named as an ECG; choose among {_menu(names)} with --lead")
    return chosen


def choose_leads_of_one_rate(
    names: Sequence[str], units: Sequence[str], rates: Sequence[float], leads: Leads
) -> list[int]:
    """As `choose_leads`, for formats with a rate for each channel. By default the first usable one rules."""
    chosen = choose_leads(names, units, leads)
    rate = next((rates[index] for index in chosen if is_supported(rates[index])), rates[chosen[0]])
    alike = [index for index in chosen if rates[index] == rate]
    if as_keys(leads) and alike != chosen:
        found = ", ".join(f"{names[index]} has {rates[index]:g} Hz" for index in chosen)
        raise InputError(f"leads must share one sampling rate, but {found}; choose fewer with --lead")
    return alike


def named(key: str, names: Sequence[str]) -> list[int]:
    """Return the channels called `key`, else those with all its words: `II` finds `ECG II`."""
    exact = [index for index, name in enumerate(names) if name.casefold() == key.casefold()]
    wanted = set(words(key))
    return exact[:1] or [index for index, name in enumerate(names) if wanted and wanted <= set(words(name))]


def _find(key: str | int, names: Sequence[str]) -> int:
    matches = named(key, names) if isinstance(key, str) else [key] if key < len(names) else []
    if len(matches) != 1:
        problem = "several channels match" if matches else "there is no lead"
        raise InputError(f"{problem} {key!r}; choose among {_menu(names)} with --lead")
    return matches[0]


def _menu(names: Sequence[str]) -> str:
    return ", ".join(f"{index} ({name})" for index, name in enumerate(names))
