"""Time in PyTorch the eager ops that `lehr bench ops` times, and print JSON."""

import argparse
import json
from collections.abc import Callable

import torch
from common import time_call
from torch import Tensor
from torch.nn import functional

Op = Callable[[Tensor, Tensor], Tensor]

OPS: dict[str, Op] = {
    "add": torch.add,
    "mul": torch.mul,
    "exp": lambda x, _: x.exp(),
    "tanh": lambda x, _: x.tanh(),
    "sigmoid": lambda x, _: x.sigmoid(),
    "softplus": lambda x, _: functional.softplus(x),
    "elu": lambda x, _: functional.elu(x),
    "silu": lambda x, _: functional.silu(x),
    "relu": lambda x, _: x.relu(),
    "gelu": lambda x, _: functional.gelu(x),
    "sum": lambda x, _: x.sum(-1),
    "logsumexp": lambda x, _: x.logsumexp(-1),
    "softmax": lambda x, _: x.softmax(-1),
    "transpose": lambda x, _: x.T.contiguous(),
    "matmul": torch.matmul,
    "conv2d": lambda x, kernel: functional.conv2d(x, kernel, padding=1),
}


def operands(name: str, side: int, device: str) -> tuple[Tensor, Tensor]:
    if name != "conv2d":
        return torch.randn(side, side, device=device), torch.randn(side, side, device=device)
    channels = min(max(side // 16, 1), 32)
    size = 4 if side <= 64 else 32
    images = torch.randn(side * side // (size * size * channels), size, size, channels, device=device)
    return images.movedim(3, 1), torch.randn(channels, 3, 3, channels, device=device).movedim(3, 1)


def measure(op: Op, x: Tensor, other: Tensor, budget: float) -> dict[str, float]:
    cotangent = torch.randn_like(op(x, other))
    point, weight = x.clone().requires_grad_(), cotangent.clone().requires_grad_()

    def second_gradient() -> None:
        (slope,) = torch.autograd.grad(op(point, other), point, weight, create_graph=True)
        torch.autograd.grad(slope, (point, weight), x, materialize_grads=True)

    works: dict[str, Callable[[], object]] = {
        "value": lambda: op(x, other),
        "gradient": lambda: torch.autograd.grad(op(point, other), point, cotangent),
        "second gradient": second_gradient,
    }

    def finished(call: Callable[[], object]) -> Callable[[], object]:
        return (lambda: (call(), torch.cuda.synchronize())) if x.is_cuda else call

    return {work: time_call(finished(call), budget) for work, call in works.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    results = {}
    for name, op in OPS.items():
        for side in (4, 64, 512, 1024 if name == "matmul" else 4096):
            results[f"{name} {side * side}"] = measure(
                op, *operands(name, side, options.device), options.seconds
            )
    print(json.dumps(results))


if __name__ == "__main__":
    main()
