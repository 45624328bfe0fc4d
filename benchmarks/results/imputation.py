"""Imputation of tables, beside scikit-learn."""

import json
import warnings
from pathlib import Path
from typing import TypeAlias

import numpy
from numpy.typing import NDArray
from running import lehr, tables_in, train
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

Table: TypeAlias = NDArray[numpy.float64]

MOST_ROWS = 2000
HIDDEN = 0.2


def with_and_without_gaps(rows: Table) -> tuple[Table, Table]:
    random = numpy.random.default_rng(0)
    truth = random.permutation(rows)[:MOST_ROWS].astype(numpy.float64)
    return numpy.where(random.random(truth.shape) < HIDDEN, numpy.nan, truth), truth


def rmse(filled: Table, gappy: Table, truth: Table) -> float:
    """Over the hidden cells of columns that vary, in each column's standard deviations."""
    varies = numpy.ptp(truth, axis=0) > 0
    errors = (filled - truth)[:, varies] / truth[:, varies].std(0)
    return float(numpy.sqrt(numpy.mean(errors[numpy.isnan(gappy[:, varies])] ** 2)))


def peers_errors(name: str, gappy: Table, truth: Table) -> dict[str, float]:
    """With their default settings, on standardised columns."""
    cache = Path(f"{name}-peers.json")
    if not cache.exists():
        warnings.simplefilter("ignore", ConvergenceWarning)
        mean, deviation = numpy.nanmean(gappy, 0), numpy.nanstd(gappy, 0)
        deviation[deviation < 1e-12] = 1
        errors = {
            type(peer).__name__: rmse(
                mean + deviation * peer.fit_transform((gappy - mean) / deviation), gappy, truth
            )
            for peer in (IterativeImputer(random_state=0), KNNImputer())
        }
        cache.write_text(json.dumps(errors))
    return dict(json.loads(cache.read_text()))


def lehr_error(name: str, gappy: Table, truth: Table) -> float:
    numpy.save(f"{name}.npy", gappy)
    lehr("impute", train(name, "--data", f"{name}.npy"), "--in", f"{name}.npy", "--out", "filled.npy")
    return rmse(numpy.load("filled.npy"), gappy, truth)


def print_row(name: str, rows: list[dict[str, float]]) -> None:
    cells = (f"{method} {numpy.mean([row[method] for row in rows]):.3f}" for method in rows[0])
    print(f"{name:20}", ", ".join(cells), flush=True)


def imputation(data: Path) -> None:
    """RMSE on every table with a fifth of its cells hidden, in training too."""
    rows = []
    for name, table in tables_in(data):
        tables = with_and_without_gaps(table["X"])
        rows.append({"lehr": lehr_error(name, *tables), **peers_errors(name, *tables)})
        print_row(name, rows[-1:])
    # The defaults were chosen on every other table, starting with the first.
    print_row("mean, tuning half", rows[0::2])
    print_row("mean, other half", rows[1::2])
    print_row("mean", rows)
