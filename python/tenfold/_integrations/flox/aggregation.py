"""What flox is told about a reduction, and where its own preparations are overruled."""

from typing import Any

import flox
import numpy as np

from tenfold._integrations.flox.partials import can_merge
from tenfold._integrations.flox.records import NoMembers
from tenfold._integrations.flox.steps import Steps
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import OPERATIONS, Operation


class Aggregation(flox.Aggregation):  # type: ignore[misc]
    def __init__(self, op: str, keywords: dict[str, Any]) -> None:
        group_reduce(np.ones(1), [0], op, **keywords)  # which refuses what is wrong with them
        row = OPERATIONS[op]
        merges = can_merge(row) and not keywords.get("exact")
        self._describe(op, row, Steps(row, keywords, self), merges)

    def _describe(self, name: str, op: Operation, steps: Steps, merges: bool) -> None:
        of_integers, of_floats = (
            group_reduce(np.ones(1, dtype), [0], op.name).dtype for dtype in ("i1", "f4")
        )
        self._gives_floats = of_integers.kind == "f"
        self._op, self._steps = op, steps
        super().__init__(
            f"tenfold-{name}",
            numpy=steps.reduce,
            chunk=steps.summarize if merges else None,
            combine=steps.merge if merges else None,
            finalize=steps.finish,
            fill_value=(NoMembers(),),
            final_fill_value=flox.xrdtypes.NA if np.isnan(steps.of_nothing) else steps.of_nothing,
            dtypes=np.float64,  # unused, as records choose their own types
            final_dtype=None if of_floats.kind == "f" else of_floats,
            reduction_type="argreduce" if self._op.gives == "index" else "reduce",
            preserves_dtype=self._op.keeps_type,
        )

    def __eq__(self, other: object) -> bool:
        """flox leaves dates as they are only for a function that equals "any" or "all".

        Any other gets int64, where NaT looks like a number, and has its result cast to a date.
        """
        return other is self or (isinstance(other, str) and other == "any")

    __hash__ = object.__hash__

    def __setattr__(self, name: str, value: Any) -> None:
        """flox copies an aggregation for each call, and then sets its types and adds a count."""
        if name in ("numpy", "chunk"):  # its own count would take in masked elements
            value = tuple(self._steps.count if step == "nanlen" else step for step in value)
        elif name == "dtype" and value is not None:
            value = self._adjusted(value)
        super().__setattr__(name, value)

    def _adjusted(self, dtypes: dict[str, Any]) -> dict[str, Any]:
        final = dtypes["final"]
        if self._op.gives == "difference" and final.kind in "MO":  # of dates, cftime's too
            final = np.dtype(final.str.replace("M", "m") if final.kind == "M" else "m8[us]")
            dtypes = dtypes | {"final": final, "numpy": (final,)}
        if final.kind in "mM":  # flox's own NaT has no unit, which NumPy warns of
            self.fill_value[self.name] = self._steps.date_of_nothing(final)
        # flox's own way to ask for floats would also ask for them for cftime's dates.
        if dtypes["user"] is None and self._gives_floats and final.kind not in "fcmMO":
            return dtypes | {"final": np.dtype(float), "numpy": (np.dtype(float),)}
        return dtypes
