"""Arrays with units or masks of their own are refused, wherever they stand."""

import astropy.table
import astropy.units as u
import numpy as np
import pint
import pytest
import tenfold
import xarray as xr
from astropy.nddata import CCDData
from astropy.utils.masked import Masked
from calls import each_input, each_output
from support import refused

UNITS = pint.UnitRegistry()
KINDS = {
    "Quantity": (lambda x: u.Quantity(x, "km"), "to_value"),
    "MaskedNDArray": (Masked, "unmasked"),
    "pint.Quantity": (lambda x: UNITS.Quantity(x, "km"), "m_as"),
}
each_kind = pytest.mark.parametrize("name", KINDS)


@each_input
def test_as_any_input(call, key):
    for name, (make, way_out) in KINDS.items():
        given = make(call.arrays[key])
        for wrapped in given, [given], list(given):
            with refused(TypeError, call.name, name, way_out):
                call(**{key: wrapped})


@each_output
def test_as_any_output(call):
    for name, (make, way_out) in KINDS.items():
        with refused(TypeError, call.name, name, way_out):
            call(**{call.output: make(call.fresh_output())})


@each_kind
def test_inside_other_containers(name):
    make, way_out = KINDS[name]
    given = make(np.ones(2))
    for wrapped in xr.Variable("x", given, fastpath=True), [np.ma.ones(2), given]:
        with refused(TypeError, "sum", name, way_out):
            tenfold.sum(wrapped)


def test_inside_a_data_array_or_a_masked_array():
    with refused(TypeError, "mean", "pint.Quantity"):
        tenfold.mean(xr.DataArray(UNITS.Quantity(np.ones(2), "km")))
    with refused(TypeError, "mean", "Quantity"):
        tenfold.mean(np.ma.array([1, 2] * u.km))


@each_kind
def test_as_a_scalar_argument(name):
    one = KINDS[name][0](np.array(1))
    for call in (
        lambda: tenfold.sum([1.0], initial=one),
        lambda: tenfold.var(np.ma.ones(3), ddof=one),
        lambda: tenfold.norm([1.0], ord=one),
        lambda: tenfold.argmax([1.0], fill_value=one),
        lambda: tenfold.take([1.0], [5], mode="fill", fill_value=one),
        lambda: tenfold.take(["a"], [5], mode="fill", fill_value=one),
        lambda: tenfold.group_reduce([1.0], [1], "max", fill_value=one),
        lambda: tenfold.Accumulator("max", initial=one),
        lambda: tenfold.max(np.array([1], "m8[s]"), initial=one),
        lambda: tenfold.quantized.reduce(np.int8([1]), "sum", scale=one, zero_point=0),
    ):
        with refused(TypeError, name):
            call()


def test_a_column_of_a_table_is_read_unless_it_has_a_unit():
    assert tenfold.sum(astropy.table.MaskedColumn([1, 299, 2], mask=[0, 1, 0])) == 3
    for kind in astropy.table.Column, astropy.table.MaskedColumn:
        with refused(TypeError, "sum", "km"):
            tenfold.sum(kind([1, 2], unit="km"))


def test_a_table_is_gathered_unless_it_has_masks_or_units():
    for table in (
        astropy.table.Table({"a": astropy.table.MaskedColumn([1, 299], mask=[0, 1])}),
        astropy.table.Table({"a": [1, 2] * u.km}),
        astropy.table.QTable({"a": [1, 2] * u.km}),
    ):
        for given in table, table[0]:
            with refused(TypeError, "take", "'a'"):
                tenfold.take(given, [0])
    assert tenfold.take(astropy.table.Table({"a": [1, 2]}), [1]).tolist() == [(2,)]


def test_the_advice_for_an_image_keeps_its_mask():
    with refused(TypeError, "sum", "mask=x.mask"):
        tenfold.sum(CCDData(np.ones(2), mask=[False, True], unit="m"))


def test_stated_units_must_agree_where_values_meet():
    km, m = (xr.DataArray([500.0], attrs={"units": unit}) for unit in ("km", "m"))
    for call in (
        tenfold.add,
        tenfold.subtract,
        lambda a, b: tenfold.sum([[a], [b]]),
        lambda a, b: tenfold.var(a, mean=b),
        lambda a, b: tenfold.max(a, initial=b[0]),
        lambda a, b: tenfold.Accumulator("sum").update(a).update([1.0]).update(b),
        lambda a, b: (
            tenfold.Accumulator("sum").update(a).merge(tenfold.Accumulator("sum").update(b))
        ),
    ):
        with refused(ValueError, "'km'", "'m'", "convert"):
            call(km, m)
    assert tenfold.add(km, km) == tenfold.add(km, m.drop_attrs()) == 1000
    assert tenfold.divide(km, m) == 1
    assert tenfold.mean(km, weights=m) == 500
