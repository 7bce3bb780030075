"""The text of a delimited file."""

import codecs

from metalgo.errors import InputError

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_INVISIBLE = ("\ufeff", "\u00ef\u00bb\u00bf", "\u200b")  # byte-order marks, also garbled; a zero-width space


def decode(content: bytes, encoding: str | None = None, *, remedy: str = "save it as UTF-8") -> str:
    """Return the text with plain line ends, a last one too. By default it is UTF-8, or marked as UTF-16."""
    try:
        text = content.decode(encoding or ("utf-16" if content.startswith(UTF16_MARKS) else "utf-8-sig"))
    except UnicodeDecodeError as error:
        rule = encoding or "UTF-8, or UTF-16 with a byte-order mark"
        raise InputError(f"text must be {rule}, and byte {error.start} is not; {remedy}") from error
    if "\0" in text:
        raise InputError(f"the file holds NUL bytes, so it is damaged or not UTF-8 text; {remedy}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    return text if text.endswith("\n") else f"{text}\n"
