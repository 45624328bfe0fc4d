"""lehr's energies and objectives, written once for both peers. Weights are named as in a model file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from common import DEPTHS, SIGMA0, STAGES, Case

Array = Any
Function = Callable[[Array], Array]
EMBEDDING = 64


class Zoo(ABC):
    """A peer supplies the abstract methods, on images in its own layout. Weights are made on first use."""

    xp: Any  # its NumPy-like module
    channel_axis = 3

    def __init__(self, case: Case, weights: dict[str, Array], fold: bool = False) -> None:
        self.case, self.weights, self.fold = case, weights, fold
        self.mean, self.deviation = 0.5, 0.29  # of uniform pixels

    @abstractmethod
    def new_weight(self, shape: tuple[int, ...], bound: float) -> Array: ...
    @abstractmethod
    def linear(self, x: Array, weight: Array, bias: Array | None) -> Array: ...
    @abstractmethod
    def convolve(self, x: Array, kernel: Array, bias: Array | None, stride: int, padding: int) -> Array: ...
    @abstractmethod
    def convolve_transposed(self, x: Array, kernel: Array) -> Array: ...
    @abstractmethod
    def pad(self, x: Array, rows: tuple[int, int], columns: tuple[int, int]) -> Array: ...
    @abstractmethod
    def halve(self, x: Array) -> Array: ...
    @abstractmethod
    def blur(self, x: Array) -> Array: ...
    @abstractmethod
    def double(self, x: Array) -> Array: ...
    @abstractmethod
    def elu(self, x: Array) -> Array: ...
    @abstractmethod
    def silu(self, x: Array) -> Array: ...
    @abstractmethod
    def slope(self, f: Function, x: Array) -> Array:
        """The gradient of f's sum."""

    @abstractmethod
    def bend(self, f: Function, x: Array, v: Array) -> tuple[Array, Array]:
        """That gradient, and the Hessian times v."""

    def enter(self, images: Array) -> Array:
        """From N,H,W,C to the peer's layout."""
        return self.xp.moveaxis(images, 3, self.channel_axis)

    def leave(self, images: Array) -> Array:
        return self.xp.moveaxis(images, self.channel_axis, 3)

    def channels(self, images: Array) -> int:
        return int(images.shape[self.channel_axis])

    def layer(self, name: str, shape: tuple[int, ...], bias: bool = True) -> tuple[Array, Array | None]:
        if f"{name}.weight" not in self.weights:
            bound = math.prod(shape[1:]) ** -0.5
            self.weights[f"{name}.weight"] = self.new_weight(shape, bound)
            if bias:
                self.weights[f"{name}.bias"] = self.new_weight(shape[:1], bound)
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def dense(self, name: str, x: Array, outputs: int) -> Array:
        return self.linear(x, *self.layer(name, (outputs, x.shape[-1])))

    def conv(
        self, name: str, x: Array, outputs: int, size: int = 3, stride: int = 1, bias: bool = True
    ) -> Array:
        kernel, offset = self.layer(name, (outputs, size, size, self.channels(x)), bias)
        return self.convolve(x, kernel, offset, stride, size // 2 if stride == 1 else 0)

    def to_image(self, x: Array) -> Array:
        return self.convolve_transposed(
            x, self.layer("out", (self.channels(x), 3, 3, self.case.example[2]), False)[0]
        )

    def padded(self, x: Array, multiple: int) -> Array:
        rows, columns = ((-side % multiple // 2, (-side % multiple + 1) // 2) for side in x.shape[1:3])
        return self.pad(x, rows, columns) if any(rows + columns) else x

    def head(self, features: Array) -> Array:
        h = features.reshape(len(features), -1)
        product = self.dense("head.left", h, 1) * self.dense("head.right", h, 1)
        return (product + self.dense("head.square", h * h, 1)).reshape(-1)

    def mlp(self, x: Array) -> Array:
        h = x.reshape(len(x), -1)
        for layer in range(DEPTHS["mlp"]):
            h = self.silu(self.dense(f"layers.{layer}", h, self.case.width))
        return self.head(h)

    def resnet(self, images: Array) -> Array:
        x = self.conv("stem", self.enter(self.padded(images, 8)), self.case.width)
        stages = enumerate(STAGES[self.case.model])
        for number, down in enumerate(
            stage > 0 and i == 0 for stage, blocks in stages for i in range(blocks)
        ):
            name, outputs = f"blocks.{number}", self.channels(x) * (2 if down else 1)
            branch = self.elu(self.conv(f"{name}.conv1", self.elu(x), self.channels(x), bias=False))
            if down and self.fold:
                branch = self.conv(f"{name}.conv2", self.blur(branch), outputs, stride=2)
            else:
                branch = self.conv(f"{name}.conv2", branch, outputs)
                branch = self.halve(branch) if down else branch
            x = branch + self.conv(f"{name}.shortcut", self.halve(x) if down else x, outputs, 1)
        return self.head(self.leave(x))

    def convnet(self, y: Array) -> Array:
        h = self.conv("stem", self.enter((y - self.mean) / SIGMA0), self.case.width)
        for layer in range(DEPTHS["convnet"]):
            h = h + self.conv(f"layers.{layer}", self.silu(h), self.case.width)
        return (self.to_image(h) ** 2).sum((1, 2, 3)) / 2

    def unet_block(self, name: str, h: Array, embedding: Array | None) -> Array:
        channels = self.channels(h)
        inner = self.conv(f"{name}.conv1", self.silu(h), channels, bias=embedding is None)
        if embedding is not None:
            scale, shift = (self.dense(f"{name}.{part}", embedding, channels) for part in ("scale", "shift"))
            inner = inner * self.enter((1 + scale)[:, None, None]) + self.enter(shift[:, None, None])
        return h + self.conv(f"{name}.conv2", self.silu(inner), channels)

    def descend(self, level: int, h: Array, embedding: Array | None) -> Array:
        h = self.unet_block(f"down.{level}", h, embedding)
        if level + 1 < DEPTHS["unet"]:
            wide = self.conv(f"widen.{level}", self.halve(h), self.channels(h) + self.case.width, 1)
            deep = self.descend(level + 1, wide, embedding)
            h = h + self.double(self.conv(f"narrow.{level}", deep, self.channels(h), 1, bias=False))
        return self.unet_block(f"up.{level}", h, embedding)

    def unet(self, y: Array, sigma: Array) -> Array:
        embedding = None
        if self.case.loss == "ncdsm":
            angles = self.xp.log(sigma.reshape(-1, 1)) * 2 ** (
                self.xp.arange(8, device=self.device_of(y)) * 0.75 - 3
            )
            waves = self.xp.concatenate([self.xp.sin(angles), self.xp.cos(angles)], 1)
            first = self.silu(self.dense("embedding.noise.0", waves, EMBEDDING))
            embedding = self.silu(self.dense("embedding.noise.1", first, EMBEDDING))
        else:
            sigma = SIGMA0
        u = (y - self.mean) / (sigma**2 + self.deviation**2) ** 0.5
        padded = self.enter(self.padded(u, 2 ** (DEPTHS["unet"] - 1)))
        net = self.to_image(self.silu(self.descend(0, self.conv("stem", padded, self.case.width), embedding)))
        return (0.5 * u * u).sum((1, 2, 3)) - (self.deviation / sigma * net * padded).sum((1, 2, 3))

    def device_of(self, x: Array) -> Any:
        return None

    def energy(self, sigma: Array) -> Function:
        """`sigma` broadcasts against the batch."""
        own: dict[str, Function] = {
            "mlp": self.mlp,
            "convnet": self.convnet,
            "unet": lambda y: self.unet(y, sigma),
        }
        return own.get(self.case.model, self.resnet)

    def loss(self, clean: Array, noise: Array, sigma: Array) -> Array:
        if self.case.loss == "ssm-vr":
            v = self.xp.sign(noise)
            slope, bent = self.bend(self.energy(sigma), clean, v)
            return (slope * slope / 2 - v * bent).sum() / len(clean)
        slope = self.slope(self.energy(sigma), clean + sigma * noise)
        if self.case.loss == "ncdsm":
            return ((1 + (sigma / self.deviation) ** 2) * (sigma * slope - noise) ** 2).mean()
        return ((SIGMA0**2 / sigma * slope - noise) ** 2).sum() / len(clean)
