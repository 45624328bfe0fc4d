"""Outlier detection, on tables beside scikit-learn and on images."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy
from running import FASHION, TEST_IMAGES, images_in, lehr, train
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

SCORES = ("gradient", "denoising", "energy")


def lehr_aurocs(model: str, examples: Any, is_outlier: Any) -> dict[str, float]:
    numpy.save("test.npy", examples)
    aurocs = {}
    for score in SCORES:
        lehr("outliers", model, "--in", "test.npy", "--score", score, "--out", "scores.npy")
        aurocs[score] = roc_auc_score(is_outlier, numpy.load("scores.npy"))
    return aurocs


def one_split(name: str, table: Any, seed: int, most_rows: int | None) -> dict[str, float]:
    """Train on the normal rows in a random half, and test on all of the other half."""
    first, second = numpy.array_split(numpy.random.default_rng(seed).permutation(len(table["y"])), 2)
    normal = table["X"][first][table["y"][first] == 0][:most_rows]
    test, is_outlier = table["X"][second], table["y"][second]
    numpy.save("normal.npy", normal)
    aurocs = lehr_aurocs(train(f"{name}-{len(normal)}-{seed}", "--data", "normal.npy"), test, is_outlier)

    scaler = StandardScaler().fit(normal)
    normal, test = scaler.transform(normal), scaler.transform(test)
    forest = IsolationForest(random_state=seed).fit(normal)
    distances, _ = NearestNeighbors(n_neighbors=5).fit(normal).kneighbors(test)
    aurocs["isolation forest"] = roc_auc_score(is_outlier, -forest.score_samples(test))
    aurocs["5th neighbour"] = roc_auc_score(is_outlier, distances[:, -1])
    return aurocs


def table_outliers(data: Path) -> None:
    """AUROC on cardio and satellite, over five splits."""
    for most_rows in (None, 100):
        for name in ("cardio", "satellite"):
            table = dict(numpy.load(data / "tables" / f"{name}.npz"))
            found = defaultdict(list)
            for seed in range(5):
                for method, auroc in one_split(name, table, seed, most_rows).items():
                    found[method].append(auroc)
            cells = (
                f"{method} {numpy.mean(v):.3f} ± {numpy.std(v, ddof=1):.3f}" for method, v in found.items()
            )
            print(f"{name}, {most_rows or 'all'} rows:", ", ".join(cells), flush=True)


def image_outliers(data: Path) -> None:
    """AUROC of MNIST against Fashion-MNIST, both ways, on 2,000 images of each that were not trained on."""
    digits, garments = images_in(data / "mnist" / TEST_IMAGES), images_in(FASHION / TEST_IMAGES)
    numpy.save("digits.npy", digits[:-2000])
    both = numpy.concatenate([garments[:2000], digits[-2000:]])
    is_digit = numpy.arange(4000) >= 2000
    mnist = train("mnist", "--data", "digits.npy", "--steps", 2000)
    for model, is_outlier in (("fashion-unet", is_digit), ("fashion-mdsm", is_digit), (mnist, ~is_digit)):
        aurocs = lehr_aurocs(model, both, is_outlier)
        print(f"{model}:", ", ".join(f"{score} {auroc:.3f}" for score, auroc in aurocs.items()), flush=True)
