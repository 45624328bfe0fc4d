"""Repeat an experiment of docs/results.md. Its files go in runs/results/NAME, and it resumes from them."""

import argparse
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy
from densities import known_densities, likelihoods
from imputation import imputation
from outliers import dirty_tables, image_outliers, table_outliers
from PIL import Image
from running import FASHION, FASHION_TEST, TEST_IMAGES, TEST_LABELS, images_in, lehr, train


def evaluate(folder: str, *arguments: object) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    print(lehr("eval", *arguments, "--out", folder), flush=True)


def side_by_side(path: str, pictures: list[Path]) -> None:
    opened = [numpy.pad(numpy.array(Image.open(p).convert("L")), 4, constant_values=255) for p in pictures]
    Image.fromarray(numpy.concatenate(opened, 1)).save(path, optimize=True)
    print(Path(path).absolute())


def fashion(_: Path) -> None:
    """The shipped U-Nets against one of 2,000 steps."""
    short = train("short", "unet", "--data", "fashion-mnist", "--steps", 2000, "--lr", 3e-3)
    evaluate("eval", "fashion-unet", short, *FASHION_TEST, "--only", "denoising,samples")
    for sampler, steps in (("heun", 32), ("noise-langevin", 50)):
        settings = ("--only", "samples", "--sampler", sampler, "--steps", steps)
        evaluate(f"eval-{sampler}", "fashion-unet", *FASHION_TEST, *settings)
    evaluate("eval-mdsm", "fashion-mdsm", *FASHION_TEST, "--only", "denoising,samples")


def photos(data: Path) -> None:
    """Denoising of BSD68 at noise 15, 25 and 50 of 255."""
    levels = ",".join(f"{level / 255:.6f}" for level in (15, 25, 50))
    evaluate("eval", "photo-grey", "--data", data / "photos/test68", "--only", "denoising", "--sigma", levels)


def log_z(_: Path) -> None:
    """Both estimates of log Z against the exact value."""
    for recipe, data in (("mixture", "gaussians"), ("rbm", "moons")):
        evaluate(f"eval-{recipe}", train(recipe, recipe, "--data", data), "--data", data, "--only", "log-z")


def one_level_or_many(_: Path) -> None:
    """The paper's claim: single noise levels against many, at equal cost."""
    common = ("quick", "--data", "fashion-mnist")
    models = [train(f"single-{sigma}", *common, "--loss", "dsm", "--sigma", sigma) for sigma in (0.3, 0.6, 1)]
    models.append(train("multiscale", *common))
    paper = ("--sampler", "langevin")
    evaluate("eval", *models, *FASHION_TEST, "--only", "denoising,samples", "-n", 100, *paper)
    side_by_side("samples.png", sorted(Path("eval").glob("*-samples.png")))


def stacked_digits(data: Path) -> None:
    """Modes found by a model of three digits stacked as channels."""
    digits = images_in(data / "mnist" / TEST_IMAGES)
    stacked = digits[numpy.random.default_rng(0).integers(len(digits), size=(60_000, 3))].transpose(
        0, 2, 3, 1
    )
    numpy.save("stacked.npy", stacked)
    numpy.save("real.npy", stacked[:8000])
    lehr("sample", train("model", "--data", "stacked.npy"), "-n", 8000, "--out", "samples.npy")
    labelled = (data / "mnist" / TEST_IMAGES, data / "mnist" / TEST_LABELS)
    subprocess.run(["lehr-count-modes", *labelled, "samples.npy", "real.npy"], check=True)


def picture(_: Path) -> None:
    """The README's picture: samples, denoising and inpainting by fashion-unet."""
    clean = images_in(FASHION / TEST_IMAGES)[:16].astype(numpy.float32) / 255
    noisy = clean[:8] + numpy.random.default_rng(0).normal(0, 0.3, (8, 28, 28)).astype(numpy.float32)
    hidden = numpy.broadcast_to(numpy.arange(28)[:, None] >= 14, (28, 28))
    for name, array in (("noisy", noisy), ("known", clean[8:]), ("mask", hidden)):
        numpy.save(f"{name}.npy", array)
    lehr("sample", "fashion-unet", "-n", 80, "--out", "samples.npy")
    lehr("denoise", "fashion-unet", "--in", "noisy.npy", "--out", "denoised.npy")
    lehr("inpaint", "fashion-unet", "--in", "known.npy", "--mask", "mask.npy", "-n", 4, "--out", "filled.npy")
    panels = (
        numpy.load("samples.npy").reshape(8, 10, 28, 28),
        numpy.stack([noisy, numpy.load("denoised.npy"), clean[:8]], 1),
        numpy.concatenate(
            [numpy.where(hidden, 0.5, clean[8:])[:, None], numpy.load("filled.npy").reshape(8, 4, 28, 28)], 1
        ),
    )
    for number, panel in enumerate(panels):
        framed = numpy.pad(panel.clip(0, 1), ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=0.25)
        pixels = (255 * framed.transpose(0, 2, 1, 3).reshape(8 * 30, -1)).round().astype(numpy.uint8)
        Image.fromarray(pixels).save(f"panel-{number}.png")
    side_by_side("overview.png", sorted(Path().glob("panel-*.png")))


EXPERIMENTS: dict[str, Callable[[Path], None]] = {
    run.__name__.replace("_", "-"): run
    for run in (
        fashion,
        photos,
        table_outliers,
        dirty_tables,
        image_outliers,
        known_densities,
        likelihoods,
        imputation,
        log_z,
        one_level_or_many,
        stacked_digits,
        picture,
    )
}


def main() -> None:
    listing = "\n".join(f"  {name:20}{run.__doc__}" for name, run in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        "./run results", description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=EXPERIMENTS, metavar="NAME")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("LEHR_TEST_DATA", "."),
        help="the folder of mnist/, photos/ and tables/; by default LEHR_TEST_DATA",
    )
    options = parser.parse_args()
    data = options.data.absolute()
    folder = Path("runs/results", options.name)
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    try:
        EXPERIMENTS[options.name](data)
    except FileNotFoundError as error:
        raise SystemExit(
            f"{error}: see docs/results.md for the data, and give its folder with --data"
        ) from None


if __name__ == "__main__":
    main()
