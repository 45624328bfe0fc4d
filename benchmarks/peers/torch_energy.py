"""lehr's zoo in PyTorch, as a function of the tensors in a model file."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from zoo import Function, Zoo


class TorchZoo(Zoo):
    """Permuted views of O,H,W,I and N,H,W,C arrays are PyTorch's channels-last format. Images stay in that
    view throughout, since permuting them round each convolution slows torch.compile."""

    xp = torch
    channel_axis = 1

    def new_weight(self, shape: tuple[int, ...], bound: float) -> Tensor:
        return torch.empty(shape).uniform_(-bound, bound)

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return functional.linear(x, weight, bias)

    def convolve(self, x: Tensor, kernel: Tensor, bias: Tensor | None, stride: int, padding: int) -> Tensor:
        return functional.conv2d(x, self.enter(kernel), bias, stride, padding)

    def convolve_transposed(self, x: Tensor, kernel: Tensor) -> Tensor:
        return functional.conv_transpose2d(x, self.enter(kernel), padding=1)

    def pad(self, x: Tensor, rows: tuple[int, int], columns: tuple[int, int]) -> Tensor:
        return functional.pad(x, (0, 0, *columns, *rows))

    def halve(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(x, 2)

    def blur(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(x, 2, 1, 1)

    def double(self, x: Tensor) -> Tensor:
        return functional.interpolate(x, scale_factor=2)

    def elu(self, x: Tensor) -> Tensor:
        return functional.elu(x)

    def silu(self, x: Tensor) -> Tensor:
        return functional.silu(x)

    def device_of(self, x: Tensor) -> Any:
        return x.device

    def head(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().head(features.to(torch.promote_types(features.dtype, torch.float32)))

    def slope(self, f: Function, x: Tensor) -> Tensor:
        point = x if x.requires_grad else x.detach().requires_grad_()
        training = any(weight.requires_grad for weight in self.weights.values())
        return torch.autograd.grad(f(point).sum(), point, create_graph=training)[0]

    def bend(self, f: Function, x: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        point = x.detach().requires_grad_()
        slope = self.slope(f, point)
        return slope, torch.autograd.grad(slope, point, v, create_graph=True)[0]
