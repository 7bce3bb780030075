"""Reports as a browser lays them out on a phone. One start of Chromium measures them all."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import metalgo
from metalgo_ecg import open_recording
from metalgo_kit.apps import sample_folder
from metalgo_kit.command import main
from metalgo_kit.report import Details, KeyFigures, Paragraph, Section, write_report
from metalgo_kit.tables import Table

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH; install it")

PHONE = 360
MARKUP = "" if sys.platform == "win32" else '"><i id=injected>'  # Windows allows no such name
HOSTILE = f"'&lt;{MARKUP}{'w' * 60}"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# The load event waits for the frames and their images. An SVG's image cannot say whether it was decoded,
# so each is loaded once more as an HTML image, which can.
MEASURE = r"""<script>
const copies = {};
function prepare(frame) {
  const page = frame.contentDocument;
  page.querySelectorAll("details").forEach(details => details.open = true);
  copies[frame.name] = [...page.querySelectorAll("svg image")].map(
    image => Object.assign(new Image(), {src: image.getAttribute("href")}));
}
function measure(frame) {
  const page = frame.contentDocument;
  const attributes = [...page.querySelectorAll("*")].flatMap(element => [...element.attributes]);
  const styles = [...page.querySelectorAll("style")].map(style => style.textContent)
    .concat(attributes.filter(each => each.name == "style").map(each => each.value));
  return {
    width: page.documentElement.scrollWidth,
    images: [...page.images, ...copies[frame.name]].map(image => image.naturalWidth),
    outside: [
      ...attributes.filter(each => /^(src|srcset|data|(xlink:)?href)$/.test(each.name))
        .map(each => each.value)
        .filter(address => !address.startsWith("data:")
          && !(address.startsWith("#") && page.getElementById(address.slice(1)))),
      ...styles.filter(style => /@import|url\((?!["']?data:)/.test(style)),
    ],
    active: page.querySelectorAll("script, #injected").length,
    text: page.body.textContent,
  };
}
onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent = JSON.stringify(Object.fromEntries(frames.map(f => [f.name, measure(f)])));
};
</script>"""

COMMANDS = {
    "ecg-run": "ecg run ecg -o beats --fs 250",
    "seg-run": "seg run seg/images -o labels --preset nuclei --using otsu-watershed",
    "seg-compare": "seg compare seg --preset nuclei --using otsu-watershed",
    "ocr-run": "ocr run ocr -o text --using ppocr",
    "compress-run": "compress run compress -o small --budget 2kB --format jpeg",
    "table-stream": "table stream table/{}.csv --target tile --using nse",
}
REPORTS = [*COMMANDS, "blocks", "notebook"]


def make_inputs():
    for folder in "ecg", "seg/images", "seg/truth", "ocr", "compress", "table":
        Path(folder).mkdir(parents=True)

    signal = open_recording(sample_folder("ecg") / "resting.hea").read(0, 2500)[0]
    Path(f"ecg/{HOSTILE}.txt").write_text("\n".join(map(str, signal)))
    for folder, sample, box in [
        ("seg/images", sample_folder("seg") / "nuclei/images/crowded.png", (0, 0, 64, 64)),
        ("seg/truth", sample_folder("seg") / "nuclei/truth/crowded.png", (0, 0, 64, 64)),
        ("ocr", sample_folder("ocr") / "book.png", (40, 50, 520, 110)),
        ("compress", sample_folder("compress") / "coffee.jpg", (200, 150, 296, 246)),
    ]:
        with Image.open(sample) as image:
            image.crop(box).save(f"{folder}/{HOSTILE}.png")
    rows = (sample_folder("table") / "kiln.csv").read_text().splitlines(keepends=True)
    Path(f"table/{HOSTILE}.csv").write_text("".join(rows[:300]))


def make_reports():
    for name, line in COMMANDS.items():
        arguments = [word.format(HOSTILE) for word in line.split()]
        assert main([*arguments, "--jobs", "1", "--report", f"{name}.html"]) == 0, name
    inner = [Paragraph(HOSTILE, warning=True), KeyFigures({HOSTILE: HOSTILE}), Table([HOSTILE], [[HOSTILE]])]
    write_report(Path("blocks.html"), HOSTILE, [Section(HOSTILE, [Details(HOSTILE, inner)])] * 4)
    comparison = metalgo.compare({HOSTILE: [0, 1]}, y=[0, 0])
    Path("notebook.html").write_text(comparison._repr_html_(), encoding="utf-8")
    Path("faulty.html").write_text('<p id=injected style="width: 400px"><img src="absent.png">')


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("METALGO_CACHE", str(folder / "cache"))
        make_inputs()
        make_reports()
    frames = [
        f'<iframe name="{page.stem}" width="{PHONE}" onload="prepare(this)" '
        f'srcdoc="{html.escape(page.read_text(encoding="utf-8"))}"></iframe>'
        for page in folder.glob("*.html")
    ]
    harness = folder / "phones.html"
    harness.write_text("\n".join(['<!doctype html><meta charset="utf-8">', MEASURE, *frames]), "utf-8")
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'browser'}", "--dump-dom", harness.as_uri()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    measured = re.search(r"<body>(\{.*\})", result.stdout)
    assert measured, result.stderr
    return json.loads(html.unescape(measured[1]))


def test_the_browser_sees_each_fault(seen):
    faulty = seen["faulty"]
    assert faulty["width"] > PHONE
    assert (faulty["images"], faulty["outside"], faulty["active"]) == ([0], ["absent.png"], 1)


def test_no_report_is_wider_than_a_phone(seen):
    assert {name: seen[name]["width"] for name in REPORTS} == dict.fromkeys(REPORTS, PHONE)


def test_no_report_refers_to_anything_outside_itself(seen):
    assert [address for name in REPORTS for address in seen[name]["outside"]] == []


def test_every_command_shows_pictures_and_none_is_broken(seen):
    assert [name for name in COMMANDS if not min(seen[name]["images"], default=0)] == []


def test_a_hostile_name_stays_text(seen):
    assert [name for name in REPORTS if seen[name]["active"] or HOSTILE not in seen[name]["text"]] == []
