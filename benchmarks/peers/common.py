"""What the peer scripts share: the benchmark cases, the timer, and the report they print."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

SIGMA0 = 0.1
STEP_SIZE = 0.02
STAGES = {
    "resnet6": (0, 1, 1, 1),
    "resnet12": (0, 2, 2, 2),
    "resnet18": (0, 3, 3, 3),
    "resnet34": (3, 4, 6, 3),
}
DEPTHS = {"mlp": 3, "unet": 4, "convnet": 6}


@dataclass(frozen=True)
class Case:
    model: str
    width: int
    example: tuple[int, ...]
    batch: int
    loss: str = "mdsm"

    @staticmethod
    def parse(name: str) -> "Case":
        model, width, example, batch, *loss = name.split(":")
        return Case(model, int(width), tuple(map(int, example.split("x"))), int(batch), *loss)


def time_call(call: Callable[[], object], budget: float) -> float:
    """The median seconds of one call, measured as `lehr bench` does."""
    call()
    start = time.perf_counter()
    call()
    run = min(max(int(2e-4 / (time.perf_counter() - start)), 1), 1000)
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(run):
            call()
        times.append((time.perf_counter() - start) / run)
    return statistics.median(times)


def report_steps(
    version: str, train: Callable[[], object], langevin: Callable[[], object], budget: float
) -> None:
    """Say when the steps are ready, and then time them once for each line of input."""
    train()
    train()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    langevin()
    print("ready", flush=True)
    for _ in sys.stdin:
        times = {"train": time_call(train, budget), "langevin": time_call(langevin, budget)}
        print(json.dumps({"version": version, "megabytes": megabytes} | times), flush=True)
