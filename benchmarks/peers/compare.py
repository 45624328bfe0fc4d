"""Time lehr beside PyTorch and JAX, in turns, and print Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy
from common import DEPTHS, Case

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
LEHR = str(ROOT / "build/bin/lehr")
TORCH = [sys.executable, str(HERE / "torch_steps.py")]
JAX = [str(ROOT / ".env/jax/bin/python"), str(HERE / "jax_steps.py")]

# Lets the peers reuse large blocks, as lehr does, instead of faulting in fresh pages for every tensor.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}

HEADLINE = ["resnet12:16:32x32x1:128", "resnet12:64:32x32x1:128"]
OTHER_SHAPES = [
    "resnet18:16:32x32x3:32",
    "resnet12:20:28x28x1:100",
    "resnet12:48:64x64x3:32",
    "resnet12:16:32x32x1:1",
    "mlp:128:2:128",
    "mlp:128:36:128",
]
ZOO = [
    "unet:16:32x32x1:128:ncdsm",
    "convnet:32:40x40x1:16",
    "mlp:128:36:128:ssm-vr",
    "resnet12:16:32x32x1:32:ssm-vr",
]
PEERS = {
    "torch": TORCH,
    "torch-compile": [*TORCH, "--compile"],
    "torch-fold": [*TORCH, "--fold"],
    "torch-fold-compile": [*TORCH, "--fold", "--compile"],
    # With the allocator's own settings, which are slower but take the least memory.
    "torch-fold-lean": ["env", *(f"--unset={name}" for name in KEEP_FREED_MEMORY), *TORCH, "--fold"],
    "jax": JAX,
    "jax-fold": [*JAX, "--fold"],
}
# These count only when asked for: bf16 is less precise, and CUDA graphs need a GPU.
EXTRA_PEERS = {
    "torch-fold-bf16": [*TORCH, "--fold", "--bf16"],
    "torch-fold-compile-bf16": [*TORCH, "--fold", "--compile", "--bf16"],
    "torch-fold-graphs": [*TORCH, "--fold", "--compile", "--graphs"],
}

PEER_ENVIRONMENT = {
    **os.environ,
    **KEEP_FREED_MEMORY,
    "CXX": str(Path(sys.executable).parent / "g++"),
    "TORCHINDUCTOR_CACHE_DIR": str(ROOT / ".env/torch/cache"),
}

Row = dict[str, Any]


def run_peer(command: list[str]) -> Row:
    output = subprocess.run(command, env=PEER_ENVIRONMENT, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output))


class WaitingPeer:
    """It stays compiled between rounds, so that turns are short and all meet the machine's same drift."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=PEER_ENVIRONMENT, stdin=pipe, stdout=pipe, text=True)

    def answer(self) -> str:
        assert self.process.stdout is not None
        if not (line := str(self.process.stdout.readline())):
            sys.exit(f"{self.process.args!r} failed")
        return line

    def time(self) -> Row:
        print(file=self.process.stdin, flush=True)
        return dict(json.loads(self.answer()))


def run_lehr(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [LEHR, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert process.stderr is not None
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(messages)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def lehr_bench(folder: Path, *arguments: object) -> list[Row]:
    run_lehr("bench", "--json", folder / "bench.json", *arguments)
    report = json.loads((folder / "bench.json").read_text())
    return list(report["results"])


def lehr_commands(case: Case, in_process: Row, folder: Path, options: argparse.Namespace) -> Row:
    """The time per step of whole commands, from start-up to the last file written."""
    random = numpy.random.default_rng(0)
    numpy.save(folder / "data.npy", random.integers(0, 256, (1024, *case.example), dtype=numpy.uint8))
    steps = {work: max(10, round(4 * options.seconds / in_process[work])) for work in ("train", "langevin")}
    device = ("--device", options.device)
    settings = {
        "data": folder / "data.npy",
        "out": folder / "run",
        "preview": 0,
        "held-out": 0,
        "lr": 1e-4,
        "model": case.model,
        "width": case.width,
        "depth": DEPTHS.get(case.model, 3),
        "loss": case.loss,
        "batch": case.batch,
        "steps": steps["train"],
    }
    seconds, megabytes = run_lehr(
        "train", "quick", *(f"--{name}={value}" for name, value in settings.items()), *device
    )
    sampler = "noise-langevin" if case.loss == "ncdsm" else "langevin"
    samples = (
        "-n",
        case.batch,
        "--sampler",
        sampler,
        "--steps",
        steps["langevin"],
        "--out",
        folder / "samples.npy",
    )
    sampling, _ = run_lehr("sample", folder / "run", *samples, *device)
    return {
        "train": seconds / steps["train"],
        "langevin": sampling / steps["langevin"],
        "megabytes": megabytes,
    }


def time_in_turns(name: str, peers: list[str], options: argparse.Namespace) -> list[dict[str, Row]]:
    settings = ["--seconds", str(options.seconds), "--device", options.device]
    waiting = {peer: WaitingPeer([*(PEERS | EXTRA_PEERS)[peer], name, *settings]) for peer in peers}
    for peer in waiting.values():
        peer.answer()
    rounds = []
    for _ in range(options.rounds):
        rows = {label: peer.time() for label, peer in waiting.items()}
        with tempfile.TemporaryDirectory() as folder:
            results = lehr_bench(Path(folder), "--case", name, *settings)
            rows["lehr"] = {row["work"]: row["seconds"] for row in results}
            rows["lehr commands"] = lehr_commands(Case.parse(name), rows["lehr"], Path(folder), options)
        rounds.append(rows)
    for peer in waiting.values():
        peer.process.communicate()
    return rounds


def compare_steps(name: str, options: argparse.Namespace) -> None:
    peers = options.peers
    if not name.startswith("resnet"):  # Only they have pooling to fold, so each pair is the same.
        twins = {peer.replace("-fold", "") for peer in peers if "fold" in peer}
        peers = [peer for peer in peers if peer not in twins]
    rounds = time_in_turns(name, peers, options)
    best = {
        label: {column: min(rows[label][column] for rows in rounds) for column in row}
        for label, row in rounds[0].items()
    }

    rivals = [best[peer] for peer in peers if "bf16" not in peer] or [best[peer] for peer in peers]
    print(f"\n{name}, beside {' and '.join(sorted({row['version'] for row in rivals}))}\n")
    print("| | training step, ms | Langevin step, ms | training memory, MB | slowest training round, ms |")
    print("|---|---|---|---|---|")
    for label, row in best.items():
        cells = []
        for column, unit in (("train", 1e3), ("langevin", 1e3), ("megabytes", 1)):
            cells.append(f"{unit * row[column]:.4g}" if column in row else "")
            if label not in peers and column in row:
                cells[-1] += f" ({min(rival[column] for rival in rivals) / row[column]:.2f}×)"
        cells.append(f"{1e3 * max(rows[label]['train'] for rows in rounds):.4g}")
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def compare_ops(options: argparse.Namespace) -> None:
    settings = ["--device", options.device]
    theirs = run_peer([sys.executable, str(HERE / "torch_ops.py"), *settings])
    with tempfile.TemporaryDirectory() as folder:
        rows = lehr_bench(Path(folder), "ops", *settings)
    ratios: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        if row["name"] in theirs:
            op, size = row["name"].split()
            ratio = theirs[row["name"]][row["work"]] / row["seconds"]
            ratios.setdefault(op, {}).setdefault(size, []).append(
                f"{ratio:.1f}" if ratio >= 0.95 else f"**{ratio:.1f}**"
            )
    print("\nPyTorch's time over lehr's, for the value / gradient / second gradient of an eager op\n")
    print("| elements | 16 | 4,096 | 262,144 | 16 million |\n|---|---|---|---|---|")
    for op, sizes in ratios.items():
        print(f"| {op} | {' | '.join(' / '.join(cell) for cell in sizes.values())} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument(
        "what",
        nargs="*",
        default=["headline"],
        help=f"headline, shapes, zoo, ops, or a case like {HEADLINE[0]}",
    )
    parser.add_argument("--peers", nargs="+", choices=[*PEERS, *EXTRA_PEERS], default=list(PEERS))
    parser.add_argument("--seconds", type=float, default=0.7, help="how long to time each step")
    parser.add_argument(
        "--rounds", type=int, default=3, help="time steps this often, in turns, and keep the best"
    )
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for what in options.what:
        if what == "ops":
            compare_ops(options)
        else:
            for name in {"headline": HEADLINE, "shapes": OTHER_SHAPES, "zoo": ZOO}.get(what, [what]):
                compare_steps(name, options)


if __name__ == "__main__":
    main()
