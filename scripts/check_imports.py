#!/usr/bin/env python3
"""Fails on a Python import that docs/architecture.md does not allow, and on a circle of imports.

Every import counts, also one inside a function, under TYPE_CHECKING or in a stub.
"""

from __future__ import annotations

import ast
import graphlib
import importlib.util
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "tenfold"

# The parts of the package, lowest layer first. A part is a module, or a folder with all that is in
# it. It may import from itself and from lower layers, but not from the other parts of its layer.
LAYERS = [
    ["_typing", "_parameters"],
    ["_core"],
    ["_bfloat16", "_reduce.operations", "_order.request", "_lines.request"],
    ["_integrations", "_reduce.selection"],
    ["_integrations.tensors", "_integrations.threadpoolctl"],
    ["_integrations.unpacking"],
    ["_inputs"],
    ["_lines.edges"],
    ["_lines.counting"],
    ["_integrations.containers", "_integrations.gpu"],
    ["_dispatch"],
    ["_order"],
    ["_reduce", "_index", "_lines", "_pointwise", "_runtime", "_explain"],
    ["_integrations.by_group"],
    ["quantized", "_integrations.dask", "_integrations.flox", "_integrations.torch"],
    ["_integrations.xarray"],
    ["__init__"],
    ["_cli", "experimental", "torch", "xarray"],
    ["__main__"],
]
LAYER_OF = {part: number for number, parts in enumerate(LAYERS) for part in parts}

# This package imports the modules in it by a name that it computes.
ADAPTERS = f"{PACKAGE}._integrations.unpacking.adapters"


def modules_in(root: Path) -> dict[str, Path]:
    paths = [path for path in (root / PACKAGE).rglob("*") if path.suffix in (".py", ".pyi")]
    return {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in sorted(paths)
    }


def imports_of(module: str, path: Path, modules: Collection[str]) -> Iterator[str]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield inner if (inner := f"{source}.{alias.name}") in modules else source
    if module == ADAPTERS:
        yield from (name for name in modules if name.startswith(f"{ADAPTERS}."))


def part_of(module: str) -> str | None:
    name = module.partition(".")[2] or "__init__"
    return max((p for p in LAYER_OF if f"{name}.".startswith(f"{p}.")), key=len, default=None)


def faults(root: Path) -> list[str]:
    found, graph = [], {}
    modules = modules_in(root / "python")
    for module, path in modules.items():
        graph[module] = sorted(set(imports_of(module, path, modules)) & modules.keys())
        if (own := part_of(module)) is None:
            found.append(f"{module} is in no layer; add it to LAYERS in {Path(__file__).name}")
            continue
        for imported in graph[module]:
            other = part_of(imported)
            if other is not None and other != own and LAYER_OF[other] >= LAYER_OF[own]:
                found.append(f"{module} imports {imported}, but {other} is not below {own}")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("these import one another: " + ", ".join(reversed(error.args[1])))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
