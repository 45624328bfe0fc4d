"""Time a training step and a Langevin step in PyTorch, doing the work that lehr's do."""

import argparse
import math

import torch
from common import SIGMA0, STEP_SIZE, Case, report_steps
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch_energy import TorchZoo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Case.parse)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--device", default="cpu")
    for flag in ("--fold", "--compile", "--graphs", "--bf16"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    case: Case = options.case
    device = torch.device(options.device)
    torch.set_default_device(device)
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True

    clean = torch.rand(case.batch, *case.example)
    sigma = torch.logspace(-1, math.log10(3), case.batch).reshape(-1, *[1] * len(case.example))
    level = torch.full_like(sigma[:1], SIGMA0)
    first = TorchZoo(case, {}, options.fold)
    first.energy(level)(clean[:1])
    names, weights = list(first.weights), list(first.weights.values())
    averages = [weight.clone() for weight in weights]
    adam = torch.optim.Adam(weights, 1e-4, (0.9, 0.95), fused=True)
    torch.set_default_device(None)
    precision = torch.autocast(device.type, torch.bfloat16, enabled=options.bf16)

    def zoo_of(values: list[Tensor]) -> TorchZoo:
        return TorchZoo(case, dict(zip(names, values, strict=True)), options.fold)

    def gradients(values: list[Tensor], noise: Tensor) -> tuple[Tensor, ...]:
        leaves = [value.detach().requires_grad_() for value in values]
        with precision:
            loss = zoo_of(leaves).loss(clean, noise, sigma)
        return tuple(torch.autograd.grad(loss, leaves, materialize_grads=True))

    def move(values: list[Tensor], x: Tensor, noise: Tensor) -> Tensor:
        zoo = zoo_of(values)
        with precision:
            downhill = zoo.slope(zoo.energy(level), x)
        return x - STEP_SIZE**2 / 2 * downhill + STEP_SIZE * noise

    find_gradients, take_step = gradients, move
    if options.compile:
        # torch.compile cannot take a gradient's gradient, but it can compile the trace of one.
        mode = "reduce-overhead" if options.graphs else None
        find_gradients = torch.compile(make_fx(gradients)(weights, clean + 1), mode=mode)
        take_step = torch.compile(make_fx(move)(weights, clean + 1, clean + 2), mode=mode)

    def finish() -> None:
        if device.type == "cuda":
            torch.cuda.synchronize(device)

    def train() -> None:
        for weight, gradient in zip(weights, find_gradients(weights, torch.randn_like(clean)), strict=True):
            weight.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(weights, 100, foreach=True)
        adam.step()
        torch._foreach_lerp_(averages, weights, 1e-3)
        finish()

    def langevin() -> None:
        take_step(weights, clean, torch.randn_like(clean))
        finish()

    report_steps(f"PyTorch {torch.__version__}", train, langevin, options.seconds)


if __name__ == "__main__":
    main()
