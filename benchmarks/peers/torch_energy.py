"""lehr's zoo in PyTorch, as a function of the tensors in a model file."""

import torch
from common import MLP_DEPTH, SIGMA0, Case
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]


def dense(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])


def convolve(weights: Weights, name: str, x: Tensor, stride: int = 1, padding: int = 1) -> Tensor:
    # Permuted views of O,H,W,I and N,H,W,C arrays are PyTorch's channels-last format.
    kernel = weights[f"{name}.weight"].movedim(3, 1)
    return functional.conv2d(x, kernel, weights.get(f"{name}.bias"), stride, padding)


def resnet_features(case: Case, weights: Weights, images: Tensor, fold: bool) -> Tensor:
    rows, columns = case.margins()
    if any(rows + columns):
        images = functional.pad(images, (0, 0, *columns, *rows))
    x = convolve(weights, "stem", images.movedim(3, 1))
    for number, down in enumerate(case.goes_down()):
        name = f"blocks.{number}"
        branch = functional.elu(convolve(weights, f"{name}.conv1", functional.elu(x)))
        if down and fold:
            branch = convolve(weights, f"{name}.conv2", functional.avg_pool2d(branch, 2, 1, 1), 2, 0)
        else:
            branch = convolve(weights, f"{name}.conv2", branch)
            branch = functional.avg_pool2d(branch, 2) if down else branch
        x = branch + convolve(weights, f"{name}.shortcut", functional.avg_pool2d(x, 2) if down else x, 1, 0)
    return x.movedim(1, 3).flatten(1)


def energy(case: Case, weights: Weights, x: Tensor, fold: bool = False) -> Tensor:
    if case.model == "mlp":
        features = x.flatten(1)
        for layer in range(MLP_DEPTH):
            features = functional.silu(dense(weights, f"layers.{layer}", features))
    else:
        features = resnet_features(case, weights, x, fold)
    with torch.autocast(x.device.type, enabled=False):
        features = features.to(x.dtype)
        product = dense(weights, "head.left", features) * dense(weights, "head.right", features)
        return (product + dense(weights, "head.square", features * features)).flatten()


def slope(case: Case, weights: Weights, x: Tensor, fold: bool = False, keep_graph: bool = False) -> Tensor:
    point = x.detach().requires_grad_()
    return torch.autograd.grad(energy(case, weights, point, fold).sum(), point, create_graph=keep_graph)[0]


def mdsm_gradients(
    case: Case, weights: Weights, clean: Tensor, noisy: Tensor, sigma: Tensor, fold: bool = False
) -> tuple[Tensor, ...]:
    leaves = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
    error = (clean - noisy + SIGMA0**2 * slope(case, leaves, noisy, fold, keep_graph=True)) / sigma
    loss = error.square().sum() / len(clean)
    return tuple(torch.autograd.grad(loss, list(leaves.values()), materialize_grads=True))
