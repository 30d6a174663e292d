"""The random draws, as `core.random` makes them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from augment.ops.tensorflow.settings import SEED
from augment.ops.tensorflow.tensors import Tensor, Tensors, random_places, to_double

if TYPE_CHECKING:
    import tensorflow as tf


def record_key(index: Tensor, copy: Tensor) -> Tensor:
    """Every draw is seeded with this key and a number that stands for the step's id and the parameter."""
    key = tf.constant(SEED, tf.int64)
    for number in (index, copy):
        key = tf.random.stateless_uniform([], [key, tf.cast(number, tf.int64)], None, None, tf.int64)
    return key


def uniform(seed: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return tf.random.stateless_uniform([], seed, low, high)


def integer(seed: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return tf.random.stateless_uniform([], seed, low, high + 1, tf.int32)


def choice(seed: Tensor, options: Tensor) -> Tensor:
    return tf.gather(options, integer(seed, 0, len(options) - 1))


def maybe(s: Tensors, seed: Tensor, p: float, step: Callable[[Tensors], Tensors]) -> Tensors:
    return tf.cond(uniform(seed, 0.0, 1.0) < p, lambda: step(s), lambda: s)


def one_of(s: Tensors, seed: Tensor, branches: list[Callable[[Tensors], Tensors]]) -> Tensors:
    return tf.switch_case(integer(seed, 0, len(branches) - 1), [lambda b=b: b(s) for b in branches])


def weighted(
    s: Tensors, seed: Tensor, thresholds: list[float], branches: list[Callable[[Tensors], Tensors]]
) -> Tensors:
    branch = tf.reduce_sum(tf.cast(to_double(uniform(seed, 0.0, 1.0)) >= thresholds, tf.int32))
    return tf.switch_case(branch, [lambda b=b: b(s) for b in branches])


def random_order(s: Tensors, seed: Tensor, branches: list[Callable[[Tensors], Tensors]]) -> Tensors:
    for branch in tf.unstack(random_places(seed, len(branches)), len(branches)):
        s = tf.switch_case(branch, [lambda b=b, s=s: b(s) for b in branches])
    return s
