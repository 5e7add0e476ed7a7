"""Elements as unsigned integers of the same width, which sort as the elements do."""

from typing import Any

import numpy as np

from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._typing import Array


class Keys:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.element = dtype.newbyteorder("=")
        self.dtype = np.dtype(f"u{dtype.itemsize}")
        self._signed = np.dtype(f"i{dtype.itemsize}")
        self._is_float = can_be_nan(dtype) and dtype.kind not in "mM"
        self._width = 8 * dtype.itemsize
        self._sign = self.dtype.type(0 if dtype.kind in "bu" else 1 << self._width - 1)
        if self._is_float:
            self._infinity = np.array(np.inf, self.element).view(self.dtype)

    def bits_of(self, values: Array) -> Array:
        """A view, as a rule. Any byte but zero is a true bool."""
        plain = values != 0 if self.element.kind == "b" else values
        return np.asarray(plain, self.element).view(self.dtype)

    def is_nan(self, bits: Array) -> Array | None:
        found: Array | None = bits == self._sign if self.element.kind in "mM" else None
        return bits & ~self._sign > self._infinity if self._is_float else found

    def of(self, bits: Array) -> Array:
        keys: Array = bits ^ self._flips(bits)
        return keys

    def elements(self, keys: Array) -> Array:
        bits: Array = keys ^ self._flips(~keys)
        return bits.view(self.element)

    def _flips(self, bits: Array) -> Any:
        """Negative floats sort in the reverse of their bits' order."""
        if not self._is_float:
            return self._sign
        return (bits.view(self._signed) >> self._width - 1).view(self.dtype) | self._sign
