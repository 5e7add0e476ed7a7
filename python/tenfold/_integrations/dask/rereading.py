"""Copies the tasks behind some arrays, so that a later pass computes their chunks anew.

Dask would else keep every chunk until the last pass. Its own `bind` misses most kinds of task.
"""

import collections
import functools
import math
from collections.abc import Collection, Iterator
from typing import Any

import dask
import dask.array as da
from dask._task_spec import Alias, Task, TaskRef, convert_legacy_graph
from dask.base import tokenize
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.utils import parse_bytes

from tenfold._integrations.dask.order.counting import CountingJob
from tenfold._integrations.kinds import is_dask_array

_FEWEST_SHARERS = 4
# Up to this many chunks of Dask's usual size may wait in memory instead.
_MOST_WAITING_CHUNKS = 2


def read_again_if_large(a: Any, summary: Any, axes: Collection[int]) -> Any:
    """For an input that meets a summary of itself along these axes, such as its normals.

    The chunks that lie along the axes would all wait in memory until their summary is complete.
    """
    if not is_dask_array(a) or not is_dask_array(summary) or da.array_expr_enabled():
        return a
    if all(a.numblocks[axis] == 1 for axis in axes):
        return a
    extents = (sum(own) if axis in axes else max(own) for axis, own in enumerate(a.chunks))
    most_waiting = _MOST_WAITING_CHUNKS * parse_bytes(dask.config.get("array.chunk-size"))
    is_large = math.prod(extents) * a.dtype.itemsize > most_waiting
    if not is_large or a.dask.layers.keys().isdisjoint(summary.dask.layers):
        return a
    return read_again([a], summary)[0]


def read_again(sources: list[Any], after: Any) -> list[Any]:
    """Like the sources, the first of which is the input, but not started until `after` is done."""
    if after is None or da.array_expr_enabled():  # Expressions have no tasks to copy yet.
        return sources
    token = tokenize(after)
    graph = HighLevelGraph.merge(*(source.dask for source in sources))
    nodes = convert_legacy_graph(dict(graph))
    copied = _worth_copying(nodes, max(sources[0].npartitions, _FEWEST_SHARERS))
    blocks = [key for source in sources for key in _keys_of(source)]

    def renamed(key: Any) -> Any:
        return (renamed(key[0]), *key[1:]) if isinstance(key, tuple) else f"{key}-{token}"

    gate, copies, waiting = renamed("next-pass"), {}, list(blocks)
    while waiting:
        if (key := waiting.pop()) in copies:
            continue
        if key not in copied:
            copies[key] = Alias(renamed(key), key)
        elif earlier := copied & nodes[key].dependencies:
            copies[key] = nodes[key].substitute({k: renamed(k) for k in earlier}, key=renamed(key))
            waiting += earlier
        else:
            copies[key] = Task(renamed(key), _first, nodes[key], TaskRef(gate))

    # The copies keep their layers, which have the user's annotations.
    layers = {**graph.layers, **after.dask.layers}
    needs = {**graph.dependencies, **after.dask.dependencies, gate: {after.name}}
    layers[gate] = {gate: Task(gate, _open_gate, *map(TaskRef, _keys_of(after)))}
    copied_layers = [
        name for name, own in graph.layers.items() if not copies.keys().isdisjoint(own)
    ]
    for name in copied_layers:
        own = {renamed(key): copies[key] for key in layers[name] if key in copies}
        layers[renamed(name)] = MaterializedLayer(own, annotations=layers[name].annotations)
        before = needs[name].intersection(copied_layers)
        needs[renamed(name)] = {gate, name, *needs[name], *map(renamed, before)}
    graph = HighLevelGraph(layers, needs)
    return [da.Array(graph, renamed(x.name), x.chunks, meta=x._meta) for x in sources]


def _worth_copying(nodes: dict[Any, Any], many: int) -> set[Any]:
    """What exists already is not copied, nor what all chunks share, such as an earlier mean.

    Nor is the small result of earlier passes, or each level of nesting would multiply the reads.
    Nor is what a peer-to-peer rechunk gives, as its barrier is a task that the scheduler tracks.
    """
    users = collections.Counter(key for node in nodes.values() for key in node.dependencies)
    gates = [node for node in nodes.values() if getattr(node, "func", None) is _open_gate]
    awaited = {key for gate in gates for key in (gate.key, *gate.dependencies)}
    return {
        key
        for key, node in nodes.items()
        if isinstance(node, (Task, Alias))
        and users[key] < many
        and key not in awaited
        and not _is_of_a_pass(node)
        and not any("BarrierTask" in type(nodes.get(k)).__name__ for k in node.dependencies)
    }


def _is_of_a_pass(node: Any) -> bool:
    function = getattr(node, "func", None)
    method = function.func if isinstance(function, functools.partial) else function
    return isinstance(getattr(method, "__self__", None), CountingJob)


def _keys_of(array: Any) -> Iterator[Any]:
    yield from flatten(array.__dask_keys__())


def _open_gate(*_: Any) -> None:
    """A task that only waits, and holds nothing."""


def _first(value: Any, *_: Any) -> Any:
    return value
