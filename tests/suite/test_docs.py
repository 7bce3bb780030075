import re
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
APPS = [f"metalgo_{name}" for name in ("ecg", "seg", "ocr", "compress", "table")]
MODULES = ["metalgo", "metalgo.ensemble", "metalgo.stream", *APPS]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: a heading that repeats is numbered from its second use."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    slugs = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    repeats = [slugs[:place].count(slug) for place, slug in enumerate(slugs)]
    return {f"{slug}-{count}" if count else slug for slug, count in zip(slugs, repeats, strict=True)}


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    return target.exists() and (not parts.fragment or parts.fragment in anchors(target))


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_lists_exactly_what_is_exported(module):
    section = prose(ROOT / "docs" / "api.md").split(f"\n## {module}\n")[1].split("\n## ")[0]
    exported = {name for name in import_module(module).__all__ if f"{module}.{name}" not in MODULES}
    assert set(re.findall(r"\[`(\w+)`\]", section)) == exported


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []
