#!/usr/bin/env python3
"""Fails on an include that docs/architecture.md does not allow, and on a circle of includes."""

from __future__ import annotations

import graphlib
import re
import sys
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES_IN_A_FOLDER = 26

# Each of these may use the folders that are listed for it.
SHARED = {
    "core": [],
    "numerics": ["core"],
    "runtime": ["core"],
    "simd": ["core"],
    "pack": ["core", "numerics", "simd"],
    "engine": ["core", "numerics", "runtime", "pack"],
}

# A family uses the shared folders. A folder inside a family also uses the family's own files, and
# beyond those only the headers that are named here.
INDEXING = ["index/plan*.h", "index/run_*.h", "index/request.h", "index/expected_indices.h"]
ARITHMETIC = "pointwise/kernels/kernels.h"
NAMED = {
    "reduce": [ARITHMETIC, "index/kernels/kernels.h"],
    "reduce/group": INDEXING,
    "reduce/accumulator": ["reduce/group/*.h", "index/run_indices.h"],
    "index/bag": ["reduce/types.h", "reduce/kernels/kernels.h", ARITHMETIC],
    "lines": ["reduce/plan/operands.h"],
    "lines/select/quantile": [*INDEXING, "reduce/group/request.h"],
    **{
        f"lines/{part}": ["reduce/request.h"]
        for part in ("select/top_k", "window", "scan", "pairs", "histogram", "normalize")
    },
    "cuda": [
        *("reduce/request.h", "reduce/types.h", "reduce/plan/operands.h"),
        *("index/request.h", "index/plan.h", "index/take/request.h"),
        *("pointwise/request.h", "pointwise/plan.h"),
    ],
}

# A call goes through these from last to first, and no file includes one of a later stage.
STAGES = ["kernels", "plan", "run", "request"]


def stage_of(file: PurePosixPath) -> str:
    """A folder or the start of a file's name says which. All other files serve requests."""
    names = [*file.parent.parts, file.stem.split("_")[0]]
    return next((name for name in names if name in STAGES), "request")


def part_of(file: PurePosixPath) -> PurePosixPath:
    """The family, or the operation inside one, to which a file belongs."""
    folders = file.parent.parts
    end = next((i for i, name in enumerate(folders) if name in STAGES), len(folders))
    return PurePosixPath(*folders[:end])


def fault_of(file: PurePosixPath, header: PurePosixPath) -> str | None:
    own, other = file.parts[0], header.parts[0]
    if own == "capi":
        return None if other == own else "the C interface uses only the public headers"
    if own in SHARED:
        return None if other in [own, *SHARED[own]] else f"{own}/ may not use {other}/"
    is_kernel = stage_of(file) == "kernels"
    if other == "simd" and not is_kernel:
        return "only kernels use vectors"
    if other in SHARED:
        has_threads = other == "runtime" or (other == "engine" and own != "cuda")
        return f"a kernel may not use {other}/" if is_kernel and has_threads else None
    named = any(header.match(pattern) for pattern in NAMED.get(str(part_of(file)), []))
    if not named and not part_of(file).is_relative_to(part_of(header)):
        return f"{part_of(file)}/ may use {part_of(header)}/ only through a named header"
    if own == "cuda" or header.name == "traits.h":
        return None
    stages = stage_of(file), stage_of(header)
    if stages == ("plan", "kernels") or STAGES.index(stages[0]) < STAGES.index(stages[1]):
        return "a file of the stage '{}' may not use one of the stage '{}'".format(*stages)
    return None


def includes_of(path: Path) -> list[str]:
    return re.findall(r'^#include "(.+)"', path.read_text(encoding="utf-8"), re.MULTILINE)


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".h", ".cc", ".cu"))


def faults(root: Path) -> list[str]:
    found, graph = [], {}
    for path in sources_in(root / "src"):
        file = PurePosixPath(path.relative_to(root / "src"))
        graph[str(file)] = [name for name in includes_of(path) if (root / "src" / name).exists()]
        for name in graph[str(file)]:
            if fault := fault_of(file, PurePosixPath(name)):
                found.append(f"src/{file} includes {name}, but {fault}")
    for path in sources_in(root / "include") + sources_in(root / "python"):
        for name in includes_of(path):
            if (root / "src" / name).exists() and not (root / "python/bindings" / name).exists():
                found.append(f"{path.relative_to(root)} includes {name}, which is not public")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("these include one another: " + ", ".join(error.args[1]))
    for top in ("src", "python", "tests"):
        for folder in filter(Path.is_dir, (root / top).rglob("*")):
            count = sum(p.suffix in (".h", ".cc", ".cu", ".py") for p in folder.iterdir())
            if count > MOST_FILES_IN_A_FOLDER:
                found.append(f"{folder.relative_to(root)}/ has {count} files; give it subfolders")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
