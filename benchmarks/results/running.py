"""What the experiments share."""

import gzip
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

FASHION = Path(os.environ.get("LEHR_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
TEST_IMAGES, TEST_LABELS = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"
FASHION_TEST = (
    "--data",
    FASHION / TEST_IMAGES,
    "--labels",
    FASHION / TEST_LABELS,
    "--training-data",
    "fashion-mnist",
)


def lehr(*arguments: object) -> str:
    """Run a command and return its results. Its progress is shown only if it fails."""
    done = subprocess.run(["lehr", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def train(folder: str, *arguments: object) -> str:
    """Train a model, or finish one that an interrupted experiment began."""
    if Path(folder, "recipe.toml").exists():
        lehr("train", "--resume", folder)
    else:
        lehr("train", *arguments, "--preview", 0, "--out", folder)
    return folder


def images_in(path: Path) -> NDArray[numpy.uint8]:
    return numpy.frombuffer(gzip.decompress(path.read_bytes())[16:], numpy.uint8).reshape(-1, 28, 28)


def tables_in(data: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each table's name and arrays, in alphabetical order."""
    paths = sorted((data / "tables").glob("*.npz"), key=lambda path: path.name.lower())
    if not paths:
        raise FileNotFoundError(data / "tables")
    return ((path.stem, dict(numpy.load(path))) for path in paths)
