"""Log densities, against known ones and beside scikit-learn."""

from pathlib import Path
from typing import Any

import numpy
from running import lehr, train
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity

CONTINUOUS = ("glass", "Ionosphere", "magic.gamma", "pendigits", "Stamps", "vertebral", "Waveform", "WDBC")


def log_p(model: str, rows: Any) -> Any:
    numpy.save("test.npy", rows)
    lehr("density", model, "--in", "test.npy", "--out", "log_p.npy")
    return numpy.load("log_p.npy")


def separated_modes(dimensions: int, seed: int) -> Any:
    """Three correlated Gaussians of weights 0.7, 0.2 and 0.1, far apart."""
    random = numpy.random.default_rng(seed)
    factors = random.normal(size=(3, dimensions, dimensions))
    truth = GaussianMixture(3, random_state=seed)
    truth.weights_ = numpy.array([0.7, 0.2, 0.1])
    truth.means_ = 12 * numpy.eye(3, dimensions) + 2 * random.normal(size=(3, dimensions))
    truth.covariances_ = factors @ factors.transpose(0, 2, 1) / (2 * dimensions) + 0.3 * numpy.eye(dimensions)
    truth.precisions_cholesky_ = numpy.linalg.inv(numpy.linalg.cholesky(truth.covariances_)).transpose(
        0, 2, 1
    )
    return truth


def known_densities(_: Path) -> None:
    """The mean error of log p on mixtures with modes far apart, from 20,000 rows."""
    variants = {"default": (), "no-base": ("--components", 0, "--steps", 8000)}
    for dimensions in (2, 16):
        for name, options in variants.items():
            errors = []
            for seed in range(3):
                truth = separated_modes(dimensions, seed)
                rows = numpy.random.default_rng(seed).permutation(truth.sample(22_000)[0])
                numpy.save("rows.npy", rows[2000:])
                model = train(f"{name}-{dimensions}-{seed}", "--data", "rows.npy", *options)
                errors.append(abs(log_p(model, rows[:2000]) - truth.score_samples(rows[:2000])).mean())
            print(f"{dimensions} dimensions, {name}:", numpy.round(errors, 3), flush=True)


def tuned(candidates: list[Any], training: Any, test: Any) -> Any:
    """log p of the test rows, by the candidate that is best on a fifth of the training rows."""
    mean, scale = training.mean(0), training.std(0)
    validation, rest = numpy.split((training - mean) / scale, [len(training) // 5])
    best = max(candidates, key=lambda model: model.fit(rest).score_samples(validation[:500]).mean())
    return best.fit((training - mean) / scale).score_samples((test - mean) / scale) - numpy.log(scale).sum()


def likelihoods(data: Path) -> None:
    """Held-out log-likelihood of the normal rows of continuous tables."""
    print("| table | rows | lehr | lehr's kde | Gaussian mixture | kernel density |")
    for name in CONTINUOUS:
        table = numpy.load(data / "tables" / f"{name}.npz")
        rows = numpy.random.default_rng(0).permutation(numpy.unique(table["X"][table["y"] == 0], axis=0))[
            :6000
        ]
        # Noise of each column's own resolution leaves no ties, on which a density would be unbounded.
        resolution = [numpy.median(numpy.diff(numpy.unique(column))) for column in rows.T]
        rows = rows + resolution * numpy.random.default_rng(1).uniform(-0.5, 0.5, rows.shape)
        test, training = numpy.split(rows, [len(rows) // 5])
        numpy.save("rows.npy", training)
        mixtures = [
            GaussianMixture(count, reg_covar=ridge, random_state=0)
            for count in (1, 2, 4, 8, 16, 32)
            for ridge in (1e-4, 1e-3, 1e-2, 1e-1)
        ]
        kernels = [KernelDensity(bandwidth=width) for width in numpy.geomspace(0.05, 1.5, 12)]
        found = [
            log_p(train(name, "--data", "rows.npy"), test),
            log_p(train(f"{name}-kde", "kde", "--data", "rows.npy"), test),
            tuned(mixtures, training, test),
            tuned(kernels, training, test),
        ]
        cells = (f"{values.mean():.2f} ± {values.std() / len(values) ** 0.5:.2f}" for values in found)
        print(f"| {name} | {len(training)} |", " | ".join(cells), "|", flush=True)
