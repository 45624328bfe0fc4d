"""Time a training step and a Langevin step under JAX's jit, doing the work that lehr's do."""

import argparse
from functools import partial

import jax
import jax.numpy as jnp
from common import SIGMA0, STEP_SIZE, Case, report_steps
from jax import Array, lax
from zoo import Function, Zoo

Weights = dict[str, Array]
State = tuple[Weights, Weights, Weights, Weights, Array]


class JaxZoo(Zoo):
    """Kernels are kept as H,W,I,O, which is XLA's own layout."""

    xp = jnp

    def new_weight(self, shape: tuple[int, ...], bound: float) -> Array:
        native = (*shape[1:], shape[0]) if len(shape) == 4 else shape
        return jax.random.uniform(jax.random.key(len(self.weights)), native, minval=-bound, maxval=bound)

    def linear(self, x: Array, weight: Array, bias: Array | None) -> Array:
        return x @ weight.T + (0 if bias is None else bias)

    def convolve(self, x: Array, kernel: Array, bias: Array | None, stride: int, padding: int) -> Array:
        layout = ("NHWC", "HWIO", "NHWC")
        y = lax.conv_general_dilated(
            x, kernel, (stride, stride), [(padding, padding)] * 2, dimension_numbers=layout
        )
        return y + (0 if bias is None else bias)

    def convolve_transposed(self, x: Array, kernel: Array) -> Array:
        return self.convolve(x, kernel[::-1, ::-1].swapaxes(2, 3), None, 1, 1)

    def pad(self, x: Array, rows: tuple[int, int], columns: tuple[int, int]) -> Array:
        return jnp.pad(x, ((0, 0), rows, columns, (0, 0)))

    def halve(self, x: Array) -> Array:
        count, rows, columns, channels = x.shape
        return x.reshape(count, rows // 2, 2, columns // 2, 2, channels).mean((2, 4))

    def blur(self, x: Array) -> Array:
        x = self.pad(x, (1, 1), (1, 1))
        x = x[:, 1:] + x[:, :-1]
        return (x[:, :, 1:] + x[:, :, :-1]) / 4

    def double(self, x: Array) -> Array:
        return x.repeat(2, 1).repeat(2, 2)

    def elu(self, x: Array) -> Array:
        return jax.nn.elu(x)

    def silu(self, x: Array) -> Array:
        return jax.nn.silu(x)

    def slope(self, f: Function, x: Array) -> Array:
        return jax.grad(lambda y: f(y).sum())(x)

    def bend(self, f: Function, x: Array, v: Array) -> tuple[Array, Array]:
        slope, bent = jax.jvp(partial(self.slope, f), (x,), (v,))
        return slope, bent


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
    clean = jax.random.uniform(key, (case.batch, *case.example))
    sigma = jnp.geomspace(0.1, 3, case.batch).reshape(-1, *[1] * len(case.example))
    level = jnp.full_like(sigma[:1], SIGMA0)
    weights: Weights = {}
    jax.block_until_ready(JaxZoo(case, weights, options.fold).energy(level)(clean[:1]))

    def loss(values: Weights, batch: Array, noise: Array) -> Array:
        return JaxZoo(case, values, options.fold).loss(batch, noise, sigma)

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
        zoo = JaxZoo(case, values, options.fold)
        return x - STEP_SIZE**2 / 2 * zoo.slope(zoo.energy(level), x) + STEP_SIZE * noise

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
