"""What the peer scripts share: the benchmark cases, the timer, and the report they print."""

import json
import math
import resource
import statistics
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
MLP_DEPTH = 3


@dataclass(frozen=True)
class Case:
    model: str
    width: int
    example: tuple[int, ...]
    batch: int

    @staticmethod
    def parse(name: str) -> "Case":
        model, width, example, batch = name.split(":")
        return Case(model, int(width), tuple(map(int, example.split("x"))), int(batch))

    def goes_down(self) -> list[bool]:
        """For each residual block, whether it halves the sides."""
        stages = enumerate(STAGES[self.model])
        return [stage > 0 and block == 0 for stage, blocks in stages for block in range(blocks)]

    def margins(self) -> list[tuple[int, int]]:
        """The zeros that bring an image's sides to multiples of 8."""
        return [(-side % 8 // 2, -side % 8 - -side % 8 // 2) for side in self.example[:2]]

    def layers(self) -> dict[str, tuple[int, ...]]:
        """The shape of each layer's weight, as lehr names and stores it. All but conv1 have a bias."""
        shapes: dict[str, tuple[int, ...]] = {}
        features = width = self.width
        if self.model == "mlp":
            for layer in range(MLP_DEPTH):
                shapes[f"layers.{layer}"] = (width, width if layer else math.prod(self.example))
        else:
            shapes["stem"] = (width, 3, 3, self.example[2])
            for block, down in enumerate(self.goes_down()):
                outputs = 2 * width if down else width
                shapes[f"blocks.{block}.conv1"] = (width, 3, 3, width)
                shapes[f"blocks.{block}.conv2"] = (outputs, 3, 3, width)
                shapes[f"blocks.{block}.shortcut"] = (outputs, 1, 1, width)
                width = outputs
            features = width * math.prod(math.ceil(side / 8) for side in self.example[:2])
        return shapes | {f"head.{term}": (1, features) for term in ("left", "right", "square")}

    def parameters(self) -> dict[str, tuple[tuple[int, ...], float]]:
        """Each parameter's shape, and the bound of its uniform start."""
        result = {}
        for name, shape in self.layers().items():
            bound = math.prod(shape[1:]) ** -0.5
            result[f"{name}.weight"] = shape, bound
            if not name.endswith("conv1"):
                result[f"{name}.bias"] = shape[:1], bound
        return result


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
    train_seconds = time_call(train, budget)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    times = {"train": train_seconds, "langevin": time_call(langevin, budget)}
    print(json.dumps({"version": version, "megabytes": megabytes} | times))
