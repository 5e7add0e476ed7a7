"""JAX arrays are read in place and never written."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tenfold
from calls import X, assert_same_numpy, each_input, each_output, record_addresses
from support import python, refused


@each_input
def test_inputs_are_read_in_place(call, key, monkeypatch):
    array, addresses = jax.device_put(call.arrays[key]), record_addresses(monkeypatch)
    assert_same_numpy(call(**{key: array}), call())
    assert array.unsafe_buffer_pointer() in addresses


@each_output
def test_outputs_are_refused(call):
    array = jax.device_put(call.fresh_output())
    with refused(ValueError, call.name, call.output, "read-only"):
        call(**{call.output: array})
    np.testing.assert_array_equal(array, call.fresh_output())


@pytest.mark.parametrize("dtype", [*"?bhiBHIefF", jnp.bfloat16, jnp.float8_e5m2, jnp.int4])
def test_types(dtype):
    array = (X % 5).astype(dtype)
    taken = tenfold.take(jax.device_put(array), [2, 0], 0)
    assert taken.dtype == array.dtype
    assert taken.tobytes() == array[[2, 0]].tobytes()


def test_bfloat16_and_jax_types_as_dtype():
    halves = jax.device_put(X.astype(jnp.bfloat16))
    assert_same_numpy(tenfold.sum(halves), np.dtype(jnp.bfloat16).type(55))
    assert_same_numpy(tenfold.sum(halves, 0, jnp.float32), X.sum(0))
    assert_same_numpy(tenfold.sum([halves, halves], dtype=jnp.float32), 2 * X.sum())


def test_a_result_still_being_computed_is_awaited():
    ones = jax.device_put(np.ones((512, 512), np.float32))
    assert tenfold.minmax(ones @ ones @ ones) == (512**2, 512**2)


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, jax.grad])
def test_tracers_are_refused(transform):
    with pytest.raises(jax.errors.TracerArrayConversionError):
        transform(tenfold.sum)(jax.device_put(X))


def test_a_callback_works_under_jit():
    def row_sums(x):
        return jax.pure_callback(lambda a: tenfold.sum(a, 1), jax.ShapeDtypeStruct((3,), "f"), x)

    assert jax.jit(row_sums)(X).tolist() == X.sum(1).tolist()


def test_deleted_and_donated_arrays_are_refused():
    deleted, donated = jnp.array(X), jnp.array(X)
    assert tenfold.sum(deleted) == tenfold.sum(donated) == X.sum()
    deleted.delete()
    jax.jit(jnp.negative, donate_argnums=0)(donated)  # which a capsule left alive would prevent
    for array in (deleted, donated):
        with refused(RuntimeError, "deleted"):
            tenfold.sum(array)


def test_sharded_arrays_are_gathered():
    code = """if True:
        import jax, numpy as np, tenfold
        from jax.sharding import Mesh, NamedSharding, PartitionSpec
        jax.config.update("jax_num_cpu_devices", 4)
        x, mesh = np.arange(32).reshape(4, 8), Mesh(jax.devices("cpu"), "d")
        places = [NamedSharding(mesh, PartitionSpec(*s)) for s in (["d"], [None, "d"], [])]
        for place in (*places, jax.devices("cpu")[3]):
            array = jax.device_put(x, place)
            assert tenfold.sum(array, 0).tolist() == x.sum(0).tolist()
            try:
                tenfold.add(x, 1, out=array)
            except (BufferError, ValueError):
                print(len(array.devices()), np.array_equal(array, x))"""
    assert python("-c", code).stdout.splitlines() == ["4 True"] * 3 + ["1 True"]
