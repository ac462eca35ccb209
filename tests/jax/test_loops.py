"""What loops cost, by the bytes that their plans count, with JAX's CPU device as the oracle."""

import os
import unittest

os.environ["JAX_PLATFORMS"] = "yoke,cpu"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import yoke  # noqa: E402
from jax import lax  # noqa: E402
from numpy.testing import assert_array_equal  # noqa: E402

TRIPS = 40
DEVICES = [{"device": "cpu"}, {"device": "opencl", "opencl_loops": "grid"}]


def loop(body):
    return lambda x: lax.fori_loop(0, TRIPS, body, x)


def scan(body, state):
    return lax.scan(body, state, jnp.arange(TRIPS))


def swap_windows(x):
    def trip(i, state):
        x, log = state
        old = lax.dynamic_slice(x, [16 * i], [16])
        x = lax.dynamic_update_slice(x, jnp.full(16, 7.0), [16 * i])
        return x, lax.dynamic_update_slice(log, old, [16 * i])

    return lax.fori_loop(0, TRIPS, trip, (x, jnp.zeros(16 * TRIPS)))


def collect(x):
    """As samplers keep their draws."""

    def trip(i, state):
        draw, kept = state
        return draw + 1, lax.cond(i >= 5, lambda: kept.at[i - 5].set(draw), lambda: kept)

    return lax.fori_loop(0, TRIPS, trip, (x[:8], jnp.zeros((x.size // 8, 8))))


def nested(i, x):
    inner = loop(lambda j, x: lax.switch(j % 3, [lambda: x, lambda: x.at[i + j].add(1)]))
    return lax.cond(x[i] > 0, inner, lambda x: x.at[i].set(2), x)


IN_PLACE = {
    "cond": loop(lambda i, x: lax.cond(x[i] > 0, lambda: x.at[i].set(0), lambda: x)),
    "where": loop(lambda i, x: jnp.where(x[i] > 0, x.at[i].set(0), x)),
    "old window": swap_windows,
    "collect": collect,
    "nested": loop(nested),
    "gradient of a read": jax.grad(lambda x: scan(lambda s, i: (s + x[i] ** 2, None), 0.0)[0]),
    "gradient of an update": jax.grad(
        lambda x: scan(lambda x, i: (x.at[i].set(x[i + 1] * 2), None), x)[0].sum()
    ),
}


def floats(*shape):
    return jax.ShapeDtypeStruct(shape, np.float32)


def plan_of(function, *inputs, device="cpu", **options):
    text = jax.jit(function).lower(*inputs).as_text()
    return yoke.load(text.encode(), device=device, **options).plan().json


def repeated_bytes(plan):
    """Those of the steps that run more than once in a call."""
    steps = plan["clusters"] + plan["copies"]
    return sum(step["bytes"] * step["runs"] for step in steps if step["runs"] > 1)


class Updates(unittest.TestCase):
    def test_trips_cost_the_same_at_any_size(self):
        for options in DEVICES:
            for name, function in IN_PLACE.items():
                with self.subTest(name, **options):
                    small, large = (plan_of(function, floats(1 << n), **options) for n in (16, 22))
                    self.assertGreater(repeated_bytes(small), 0)
                    self.assertEqual(repeated_bytes(small), repeated_bytes(large))

    def test_results(self):
        x = np.random.default_rng(0).integers(-2, 3, 1 << 16).astype(np.float32)
        for name, function in IN_PLACE.items():
            with self.subTest(name):
                got, wanted = (
                    jax.jit(function)(jax.device_put(x, jax.devices(platform)[0]))
                    for platform in ("yoke", "cpu")
                )
                jax.tree.map(assert_array_equal, got, wanted)

    def test_a_copy_that_is_needed_is_counted_and_explained(self):
        def function(x):
            return scan(lambda y, i: (x.at[i].set(y[i + 1]), y[::4096]), x)

        plan = plan_of(function, floats(1 << 16))
        self.assertGreater(repeated_bytes(plan), TRIPS << 18)
        reasons = [copy["reason"] for copy in plan["copies"] if copy["runs"] > 1]
        self.assertIn("the loop around it needs the old value again", reasons)


def setting_up_bytes(plan):
    """Those of the steps that run once."""
    return sum(step["bytes"] for step in plan["clusters"] + plan["copies"] if step["runs"] == 1)


def rows(trips, body):
    def function(x):
        def trip(i, kept):
            return lax.dynamic_update_index_in_dim(kept, body(i, x, kept), i, 0)

        return lax.fori_loop(0, trips, trip, jnp.full((TRIPS, x.size), 7.0))

    return function


class Stacks(unittest.TestCase):
    def test_those_that_are_overwritten_are_not_filled_first(self):
        def residuals(x, reverse):
            return lax.scan(lambda x, _: (x + 1, (x, -x)), x, length=TRIPS, reverse=reverse)[1]

        functions = {
            "scan": lambda x: residuals(x, False),
            "reversed": lambda x: residuals(x, True),
            "by hand": rows(TRIPS, lambda i, x, kept: x + i),
        }
        for options in DEVICES:
            for name, function in functions.items():
                for width in 16, 1 << 16:  # in one kernel, and in several
                    with self.subTest(name, width=width, **options):
                        plan = plan_of(function, floats(width), **options)
                        self.assertLess(setting_up_bytes(plan), TRIPS * width * 4)

    def test_a_fill_that_shows_is_kept(self):
        x = np.arange(16, dtype=np.float32)
        short = jax.jit(rows(TRIPS - 1, lambda i, x, kept: x))(x)
        assert_array_equal(short, [x] * (TRIPS - 1) + [[7] * 16])
        read = jax.jit(rows(TRIPS, lambda i, x, kept: x + kept[i]))(x)
        assert_array_equal(read, [x + 7] * TRIPS)


def runge_kutta(slope):
    def step(_, x):
        a = slope(x)
        b = slope(x + 0.005 * a)
        c = slope(x + 0.005 * b)
        return x + 0.01 / 6 * (a + 2 * b + 2 * c + slope(x + 0.01 * c))

    return loop(step)


# Each reads its state by shuffles, if it is wide enough.
MOVES = {
    "reverse": lambda x: x[::-1, ::-1],
    "transpose": lambda x: x.T.reshape(x.shape),
    "stride": lambda x: jnp.concatenate([x.ravel()[1::2], x.ravel()[::2]]).reshape(x.shape),
    "columns": lambda x: jnp.stack([x[:, j - 1] ^ x[:, j] for j in range(x.shape[1])], 1),
    "broadcast": lambda x: x[:, :1] * x[:1],
    "look-up": lambda x: jnp.take_along_axis(x, x % x.shape[1], 1),
}


class OneKernel(unittest.TestCase):
    def test_nothing_costly_is_computed_twice(self):
        def function(x):
            return scan(lambda x, _: (jnp.stack([x[1], jnp.sin(x[0])]),) * 2, x)

        ops = [op for cluster in plan_of(function, floats(2))["clusters"] for op in cluster["ops"]]
        self.assertEqual(ops.count("stablehlo.sine"), 1)

    def test_the_columns_of_a_stacked_state_are_written_out(self):
        solve = runge_kutta(
            lambda x: jnp.stack([x[1] - x[0], x[0] * (2 - x[2]), x[0] * x[1] - x[2]])
        )
        for function, shape in (solve, (3,)), (jax.vmap(solve), (64, 3)):
            clusters = plan_of(function, floats(*shape))["clusters"]
            stacking = [c for c in clusters if "stablehlo.concatenate" in c["ops"]]
            self.assertEqual([c["schedule"].get("unrolled_dims") for c in stacking], [1])

    def test_state_that_moves(self):
        for name, move in MOVES.items():
            for shape in (2, 3), (4, 4), (32, 3), (18, 8), (16, 21):
                with self.subTest(name, shape=shape):
                    x = np.random.default_rng(0).integers(0, 1000, shape, np.int32)
                    function = jax.jit(loop(lambda i, x, move=move: move(x) * 3 + x + i))
                    got, wanted = (
                        function(jax.device_put(x, jax.devices(platform)[0]))
                        for platform in ("yoke", "cpu")
                    )
                    assert_array_equal(got, wanted)


class Unrolled(unittest.TestCase):
    def test_the_scalars_of_a_first_state_share_launches(self):
        def function(x):
            return loop(lambda _, state: state[1:] + state[:1])(tuple(x))

        clusters = plan_of(function, floats(32))["clusters"]
        self.assertEqual(sum("stablehlo.slice" in cluster["ops"] for cluster in clusters), 2)

    def test_many_slices_are_one_gather(self):
        x = np.arange(3 * 500 * 4, dtype=np.float32).reshape(3, 500, 4)
        for axis, lengths in (1, [2]), (1, [4, 2, 6]), (1, [1, 3]), (0, [1, 2]), (2, [1]):
            sizes = [lengths[k % len(lengths)] for k in range(256)]
            starts = [k * k % (x.shape[axis] - size + 1) for k, size in enumerate(sizes)]
            ranges = list(zip(starts, np.add(starts, sizes), strict=True))

            def function(x, axis=axis, ranges=ranges):
                return jnp.concatenate([lax.slice_in_dim(x, *r, axis=axis) for r in ranges], axis)

            with self.subTest(axis=axis, lengths=lengths):
                kinds = [cluster["kind"] for cluster in plan_of(function, x)["clusters"]]
                self.assertEqual([kind for kind in kinds if kind != "view"], ["gather"])
                places = np.concatenate([np.arange(*r) for r in ranges])
                assert_array_equal(jax.jit(function)(x), x.take(places, axis))


class Memory(unittest.TestCase):
    def test_checkpoint_keeps_one_block_at_a_time(self):
        def temporaries(wrap):
            def loss(up, down, x):
                for _ in range(16):
                    x = wrap(lambda x, up, down: x + jnp.tanh(x @ up) @ down)(x, up, down)
                return x.sum()

            shapes = floats(32, 1024), floats(1024, 32), floats(4096, 32)
            return plan_of(jax.grad(loss, (0, 1)), *shapes)["temp_bytes"]

        self.assertLess(temporaries(jax.checkpoint), temporaries(lambda f: f) / 4)

    def test_an_invariant_outer_product_is_not_stored(self):
        def function(x):
            return loop(lambda _, v: jnp.minimum(x[:, None], x) @ v)(x)

        self.assertLess(plan_of(function, floats(5000))["temp_bytes"], 1 << 20)


if __name__ == "__main__":
    unittest.main()
