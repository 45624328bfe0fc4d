"""Outlier detection, on tables beside scikit-learn and on images."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from running import FASHION, TEST_IMAGES, images_in, lehr, tables_in, train
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

SEEDS = range(3)


def lehr_auroc(examples: Any, is_outlier: Any, *arguments: object) -> float:
    numpy.save("test.npy", examples)
    lehr("outliers", *arguments, "--in", "test.npy", "--out", "scores.npy")
    return float(roc_auc_score(is_outlier, numpy.load("scores.npy")))


def peers_aurocs(training: Any, test: Any, is_outlier: Any, seed: int) -> list[float]:
    """An isolation forest, and the mean distance to the five nearest other rows, on standardised columns."""
    scaler = StandardScaler().fit(training)
    rows, queries = scaler.transform(training), scaler.transform(test)
    forest = -IsolationForest(random_state=seed).fit(rows).score_samples(queries)
    distances, _ = NearestNeighbors(n_neighbors=5).fit(rows).kneighbors(None if test is training else queries)
    return [roc_auc_score(is_outlier, scores) for scores in (distances.mean(1), forest)]


def trained_on_normal_rows(name: str, rows: Any, labels: Any, seed: int) -> list[float]:
    random = numpy.random.default_rng(seed)
    normal, outliers = random.permutation(rows[labels == 0]), random.permutation(rows[labels == 1])[:2000]
    half = len(normal) // 2
    training, test = normal[:half][:20_000], numpy.concatenate([normal[half:][:5000], outliers])
    is_outlier = numpy.arange(len(test)) >= len(test) - len(outliers)
    numpy.save("normal.npy", training)
    model = train(f"{name}-{seed}", "--data", "normal.npy")
    return [lehr_auroc(test, is_outlier, model), *peers_aurocs(training, test, is_outlier, seed)]


def one_dirty_file(_: str, rows: Any, labels: Any, seed: int) -> list[float]:
    chosen = numpy.random.default_rng(seed).permutation(len(rows))[:10_000]
    dirty, is_outlier = rows[chosen], labels[chosen]
    return [lehr_auroc(dirty, is_outlier, "--seed", seed), *peers_aurocs(dirty, dirty, is_outlier, seed)]


def compare(data: Path, trial: Callable[[str, Any, Any, int], list[float]]) -> None:
    def show(name: str, aurocs: Any) -> None:
        cells = (f"{column.mean():.3f} ± {column.std(ddof=1):.3f}" for column in aurocs.T)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)

    print("| table | lehr | neighbours | isolation forest |")
    found = []
    for name, table in tables_in(data):
        found.append(numpy.array([trial(name, table["X"], table["y"], seed) for seed in SEEDS]))
        show(name, found[-1])
    for name, part in (("odd tables", found[::2]), ("even tables", found[1::2]), ("all", found)):
        show(name, numpy.mean(part, 0))


def table_outliers(data: Path) -> None:
    """AUROC on every table, after training on half of its normal rows."""
    compare(data, trained_on_normal_rows)


def dirty_tables(data: Path) -> None:
    """AUROC on every table, learnt and ranked with its outliers in it."""
    compare(data, one_dirty_file)


def image_outliers(data: Path) -> None:
    """AUROC of MNIST against Fashion-MNIST, both ways, on 2,000 images of each that were not trained on."""
    digits, garments = images_in(data / "mnist" / TEST_IMAGES), images_in(FASHION / TEST_IMAGES)
    numpy.save("digits.npy", digits[:-2000])
    both = numpy.concatenate([garments[:2000], digits[-2000:]])
    is_digit = numpy.arange(4000) >= 2000
    mnist = train("mnist", "--data", "digits.npy", "--steps", 2000)
    for model, is_outlier in (("fashion-unet", is_digit), ("fashion-mdsm", is_digit), (mnist, ~is_digit)):
        options = {"default": (), **{name: ("--score", name) for name in ("gradient", "denoising", "energy")}}
        cells = (f"{name} {lehr_auroc(both, is_outlier, model, *more):.3f}" for name, more in options.items())
        print(f"{model}:", ", ".join(cells), flush=True)
