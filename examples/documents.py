"""Classify documents with several text classifiers, and see what combining them gains.

    python examples/documents.py [FOLDER]

FOLDER has a subfolder of UTF-8 text files for each class. Without it, the documents are the summaries in
SciPy's docstrings, and the classes its subpackages.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import metalgo
from metalgo.ensemble.held_out import held_out

Document = tuple[str, str, str]  # the text, its class, and the group that stays on one side of every split
SUBPACKAGES = ("integrate", "interpolate", "io", "linalg", "optimize", "signal", "sparse", "spatial", "stats")


def in_folder(folder: Path) -> Iterator[Document]:
    for path in sorted(folder.glob("*/**/*")):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith(".") for part in parts):
            yield path.read_text("utf-8", "replace"), parts[0], str(path)


def docstrings() -> Iterator[Document]:
    """The prose before each docstring's first section, less dotted names, which give the class away."""
    for label in SUBPACKAGES:
        for path in sorted(Path(str(files("scipy") / label)).rglob("*.py")):
            for node in () if "tests" in path.parts else ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    prose = re.split(r"\n.*\n-{3,}|>>>", ast.get_docstring(node) or "")[0]
                    if len((text := re.sub(r"\w+(\.\w+)+", "", prose)).split()) >= 8:
                        yield text, label, str(path)


def classifiers() -> dict[str, Any]:
    """Four that differ in what they read and in how they learn, so that they err differently."""
    words = {"sublinear_tf": True, "stop_words": "english"}
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    pairs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    linear = {"loss": "log_loss", "alpha": 1e-5, "class_weight": "balanced", "random_state": 0}
    return {
        "naive Bayes": make_pipeline(TfidfVectorizer(**words), MultinomialNB(alpha=0.03)),
        "neighbours": make_pipeline(TfidfVectorizer(**words), KNeighborsClassifier(9, weights="distance")),
        "word pairs": make_pipeline(pairs, SGDClassifier(**linear)),
        "letter runs": make_pipeline(letters, SGDClassifier(**linear)),
    }


def compare(documents: Iterable[Document]) -> metalgo.Comparison:
    """Measure each classifier and pattern on groups that it has not seen. A repeated text counts once."""
    distinct = {" ".join(document[0].lower().split()): document for document in documents}
    if len({label for _, label, _ in distinct.values()}) < 2:
        sys.exit("Give a folder with a subfolder of text files for each of two or more classes.")
    texts, labels, groups = map(list, zip(*distinct.values(), strict=True))
    print(f"{len(texts)} documents in {len(set(labels))} classes and {len(set(groups))} groups")
    said = held_out(classifiers(), texts, labels, groups=groups)
    scores = {name: said.scores[:, column] for column, name in enumerate(said.pool.names)}
    return metalgo.compare(scores, y=labels, groups=groups, task=metalgo.Scores(said.pool.classes))


if __name__ == "__main__":
    table = compare(in_folder(Path(sys.argv[1])) if sys.argv[1:] else docstrings())
    print(table)
