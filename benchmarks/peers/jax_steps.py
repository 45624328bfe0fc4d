"""Time a training step and a Langevin step under JAX's jit, doing the work that lehr's do."""

import argparse
from functools import partial

import jax
import jax.numpy as jnp
from common import MLP_DEPTH, SIGMA0, STEP_SIZE, Case, report_steps
from jax import Array, lax

Weights = dict[str, Array]
State = tuple[Weights, Weights, Weights, Weights, Array]


def dense(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def convolve(weights: Weights, name: str, x: Array, stride: int = 1, padding: int = 1) -> Array:
    kernel = weights[f"{name}.weight"]
    layout = ("NHWC", "HWIO", "NHWC")
    y = lax.conv_general_dilated(
        x, kernel, (stride, stride), [(padding, padding)] * 2, dimension_numbers=layout
    )
    return y + weights.get(f"{name}.bias", 0)


def halve(x: Array) -> Array:
    count, rows, columns, channels = x.shape
    return x.reshape(count, rows // 2, 2, columns // 2, 2, channels).mean((2, 4))


def blur(x: Array) -> Array:
    x = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    x = x[:, 1:] + x[:, :-1]
    return (x[:, :, 1:] + x[:, :, :-1]) / 4


def total_energy(case: Case, fold: bool, weights: Weights, x: Array) -> Array:
    if case.model == "mlp":
        for layer in range(MLP_DEPTH):
            x = jax.nn.silu(dense(weights, f"layers.{layer}", x.reshape(len(x), -1)))
    else:
        x = convolve(weights, "stem", jnp.pad(x, [(0, 0), *case.margins(), (0, 0)]))
        for number, down in enumerate(case.goes_down()):
            name = f"blocks.{number}"
            branch = jax.nn.elu(convolve(weights, f"{name}.conv1", jax.nn.elu(x)))
            if down and fold:
                branch = convolve(weights, f"{name}.conv2", blur(branch), 2, 0)
            else:
                branch = convolve(weights, f"{name}.conv2", branch)
                branch = halve(branch) if down else branch
            x = branch + convolve(weights, f"{name}.shortcut", halve(x) if down else x, 1, 0)
    x = x.reshape(len(x), -1)
    product = dense(weights, "head.left", x) * dense(weights, "head.right", x)
    return (product + dense(weights, "head.square", x * x)).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Case.parse)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--fold", action="store_true")
    options = parser.parse_args()
    case: Case = options.case
    jax.config.update("jax_platforms", options.device.partition(":")[0])
    jax.config.update("jax_default_matmul_precision", "highest")

    key = jax.random.key(0)
    weights = {}
    for name, (shape, bound) in case.parameters().items():
        native = (*shape[1:], shape[0]) if len(shape) == 4 else shape
        weights[name] = jax.random.uniform(key, native, minval=-bound, maxval=bound)
    clean = jax.random.uniform(key, (case.batch, *case.example))
    sigma = jnp.geomspace(0.1, 3, case.batch).reshape(-1, *[1] * len(case.example))
    slope = jax.grad(partial(total_energy, case, options.fold), 1)

    def loss(values: Weights, batch: Array, noise: Array) -> Array:
        noisy = batch + sigma * noise
        return jnp.square((batch - noisy + SIGMA0**2 * slope(values, noisy)) / sigma).sum() / case.batch

    @partial(jax.jit, donate_argnums=0)
    def update(state: State, batch: Array) -> State:
        values, means, squares, averages, step = state
        gradients = jax.grad(loss)(
            values, batch, jax.random.normal(jax.random.fold_in(key, step), batch.shape)
        )
        shrink = 100 / jnp.maximum(100, jnp.sqrt(sum(jnp.square(g).sum() for g in gradients.values())))
        rate = 1e-4 * jnp.sqrt(1 - 0.95**step) / (1 - 0.9**step)
        means = {name: 0.9 * means[name] + 0.1 * shrink * g for name, g in gradients.items()}
        squares = {name: 0.95 * squares[name] + 0.05 * (shrink * g) ** 2 for name, g in gradients.items()}
        values = {
            name: w - rate * means[name] / (jnp.sqrt(squares[name]) + 1e-8) for name, w in values.items()
        }
        averages = {name: a + 1e-3 * (values[name] - a) for name, a in averages.items()}
        return values, means, squares, averages, step + 1

    @jax.jit
    def move(values: Weights, x: Array, step: Array) -> Array:
        noise = jax.random.normal(jax.random.fold_in(key, step), x.shape)
        return x - STEP_SIZE**2 / 2 * slope(values, x) + STEP_SIZE * noise

    def zeros() -> Weights:
        return {name: jnp.zeros_like(weight) for name, weight in weights.items()}

    state: State = (weights, zeros(), zeros(), zeros(), jnp.array(1))

    def train() -> None:
        nonlocal state
        state = update(state, clean)
        state[4].block_until_ready()

    def langevin() -> None:
        move(state[0], clean, state[4]).block_until_ready()

    report_steps(f"JAX {jax.__version__}", train, langevin, options.seconds)


if __name__ == "__main__":
    main()
