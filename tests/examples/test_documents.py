import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "documents.py"))
WORDS = {"sea": "boat sail tide fish wave", "land": "hill road barn goat field"}


def test_a_folder_gives_the_error_of_each_classifier_and_pattern(tmp_path, capsys):
    random = np.random.default_rng(0)
    for label, words in WORDS.items():
        (tmp_path / label).mkdir()
        (tmp_path / label / ".hidden").write_text("not a document")
        for number in range(10):
            text = " ".join([*random.choice(words.split(), 3), f"page{number}"])
            for name in (f"{number}.txt", f"{number} copy.txt"):
                (tmp_path / label / name).write_text(text)
    table = EXAMPLE["compare"](EXAMPLE["in_folder"](tmp_path))
    assert capsys.readouterr().out.startswith("20 documents in 2 classes")
    assert table["naive Bayes"].error == table["sum-rule"].error == 0


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="subfolder"):
        EXAMPLE["compare"](EXAMPLE["in_folder"](tmp_path))
