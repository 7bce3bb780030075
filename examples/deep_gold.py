"""Deep GOld on pretrained networks: each one's error, their vote's, and a classical learner's over them all.

    pip install 'metalgo[examples]'
    python examples/deep_gold.py

The networks come from Hugging Face by name (230 MB), and stay frozen. To classify scikit-learn's
handwritten digits by itself, each gets a linear head.
"""

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from transformers import AutoModel, logging

from metalgo.ensemble import DeepGOld

NETWORKS = ("microsoft/resnet-18", "microsoft/resnet-50", "facebook/dinov2-small")
SIDE = 56  # pixels; the digits have only 8


@torch.inference_mode()
def features(name: str, images: np.ndarray) -> np.ndarray:
    network = AutoModel.from_pretrained(name).eval()
    grey = torch.tensor(images[:, None] / 4 - 2, dtype=torch.float32)
    pixels = torch.nn.functional.interpolate(grey, SIDE, mode="bilinear").expand(-1, 3, -1, -1)
    return torch.cat([network(batch).pooler_output.flatten(1) for batch in pixels.split(64)]).numpy()


def recalling(outputs: np.ndarray) -> FunctionTransformer:
    return FunctionTransformer(lambda numbers: outputs[numbers[:, 0]])


def main() -> None:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    digits = load_digits()
    # Frozen layers see no labels, so they run once: a row of X is an image's number.
    X, y = np.arange(len(digits.images))[:, None], digits.target
    bare = {name: recalling(features(name, digits.images)) for name in NETWORKS}
    head = StandardScaler(), LogisticRegression(max_iter=1000)
    with_heads = {name: make_pipeline(network, *head) for name, network in bare.items()}

    said = np.empty((len(y), len(NETWORKS) + 3), int)
    for train, test in StratifiedKFold(5).split(X, y):
        on_heads, on_bare = (DeepGOld(pool).fit(X[train], y[train]) for pool in (with_heads, bare))
        answers = [model.predict(X[test]) for model in (*on_heads.pool_.members, on_heads, on_bare)]
        said[test] = np.column_stack([*answers[:-2], on_heads.vote(X[test]), *answers[-2:]])
    names = [*NETWORKS, "their vote", "Deep GOld on their heads", "Deep GOld on their features"]
    for name, wrong in zip(names, y != said.T, strict=True):
        print(f"{name:28}{wrong.mean():7.2%}  ({wrong.sum()} of {len(y)})")


if __name__ == "__main__":
    main()
