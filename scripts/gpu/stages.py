"""What a visit to a GPU runs, with the most telling first, and how many seconds each step may take.

Machines are lent by the minute. The stages from load to sanitizer fit ten minutes together, and
so do the last three. No step needs a network, or anything that an earlier command left behind.
"""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from kit import CPU_TESTS, GPU_TESTS, ROOT, Kit

# In the order in which they run. Only "build" must be asked for.
NAMES = ("build", "load", "smoke", "correctness", "sanitizer", "speed", "cpu", "scaling")

# GoogleTest succeeds when a filter matches nothing.
SOME_PASSED = r"\[  PASSED  \] [1-9]"
OWN_ALLOCATIONS = {"TENFOLD_TEST_NO_ARENA": "1"}
TYPES = {"integers": ("bool", "int*", "uint*"), "floats": ("*float*", "complex*")}


@dataclass(frozen=True)
class Step:
    name: str
    seconds: int
    commands: list[list[str | Path]]  # which run side by side
    variables: dict[str, str] = field(default_factory=dict)
    must_print: str = ""


def reductions(tests: str, *types: str) -> str:
    return ":".join(f"GpuReduce.{test}/{name}" for test in tests.split() for name in types)


@dataclass(frozen=True)
class Stages:
    kit: Kit
    unpacked: Path
    cases: str  # a regex for the benchmarks

    def program(self, built: str) -> Path:
        return self.unpacked / Path(built).name

    def gpu_tests(
        self, name: str, seconds: int, chosen: str, own: bool = False, under: tuple[str, ...] = ()
    ) -> Step:
        program = self.program(GPU_TESTS)
        command = [*under, program, f"--gtest_filter={chosen}"]
        return Step(name, seconds, [command], OWN_ALLOCATIONS if own else {}, SOME_PASSED)

    def python(self, name: str, seconds: int, *arguments: str) -> Step:
        return Step(name, seconds, [[sys.executable, *arguments]])

    def pytest(self, name: str, seconds: int, folder: str, *arguments: str) -> Step:
        """Without the machine's other plugins, whose warnings would be errors."""
        options = ["-v", "-rsf", "--tb=short", "-p", "no:cacheprovider", "-p", "xdist.plugin"]
        command = [
            sys.executable,
            "-m",
            "pytest",
            *options,
            "-o",
            f"testpaths={folder}",
            *arguments,
        ]
        return Step(name, seconds, [command], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    def build(self) -> list[Step]:
        """For a kit that does not run here, or sources that have changed since."""
        options = [
            *("-DTENFOLD_CUDA=ON", "-DCMAKE_CUDA_FLAGS=-lineinfo", "-DTENFOLD_PYTHON=ON"),
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-DTENFOLD_HIGHWAY_INCLUDE={self.kit.folder}/include",
            f"-DTENFOLD_DLPACK_INCLUDE={self.kit.folder}/include",
            f"-DTENFOLD_GOOGLETEST_SOURCE={self.kit.folder}/googletest",
        ]
        folder = ROOT / "build/gpu-native"
        return [
            Step("configure", 60, [["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *options]]),
            Step("compile", 480, [["cmake", "--build", folder]]),
            self.python("gather", 30, "scripts/gpu/kit.py", str(folder), str(self.kit.folder)),
        ]

    def load(self) -> list[Step]:
        """Whether the kit's programs start on this system. This needs no GPU."""
        return [
            Step("C++", 15, [[self.program(GPU_TESTS), "--gtest_filter=GpuAbsent.*"]]),
            self.pytest("Python", 25, "tests/cuda/test_loading.py"),
        ]

    def smoke(self) -> list[Step]:
        first = "GpuCalls.*:GpuTake.OpaqueElements:GpuMultiply.InPlace:" + reductions(
            "ManyBlocksOfOutputs WorkThatBlocksShare", "uint8", "float32"
        )
        machine = Step("the machine", 10, [["sh", "-c", "lscpu; nvidia-smi"]])
        return [
            *([] if self.kit.emulator else [machine]),
            self.gpu_tests("a kernel of each kind", 30, first),
            self.pytest("a call from each library", 50, "tests/cuda", "-k", "test_multiply"),
        ]

    def correctness(self) -> list[Step]:
        """In several processes, since a kernel's fault fails all that comes after it."""
        own = self.kit.emulator is not None  # which then sees reads out of bounds too
        return [
            self.gpu_tests("reductions of floats", 55, reductions("*", *TYPES["floats"]), own),
            self.gpu_tests("reductions of integers", 55, reductions("*", *TYPES["integers"]), own),
            self.gpu_tests("the other kernels", 40, "-GpuReduce.*", own),
            self.pytest("Python", 80, "tests/cuda"),
        ]

    def sanitizer(self) -> list[Step]:
        def under(tool: str, seconds: int, chosen: str, *options: str) -> Step:
            sanitizer = ("compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *options)
            return self.gpu_tests(
                tool, seconds, chosen, True, () if self.kit.emulator else sanitizer
            )

        edges = reductions("CroppedImages WorkThatBlocksShare", "uint8", "float16", "float32")
        moves = "GpuTake.Rows*:GpuTake.Fills*:GpuTake.Names*:GpuMultiply.EveryTail*"
        shared = reductions("WorkThatBlocksShare", "uint8", "float32")
        return [
            # Without padding, an overrun into the next allocation counts as valid.
            under("memcheck", 100, f"{edges}:{moves}", "--padding", "256"),
            under("racecheck", 40, shared),
            under("synccheck", 25, shared),
            under("initcheck", 25, shared),
        ]

    def speed(self) -> list[Step]:
        board = ("bench/gpu.py", self.cases)
        return [
            self.python("beside a device copy and PyTorch", 70, *board, "--without-cupy"),
            self.python("beside CuPy too", 120, *board),
        ]

    def cpu(self) -> list[Step]:
        cores = len(os.sched_getaffinity(0))
        shards = [
            [
                *("env", f"GTEST_TOTAL_SHARDS={cores}", f"GTEST_SHARD_INDEX={shard}"),
                *(self.program(CPU_TESTS), "--gtest_brief=1"),
            ]
            for shard in range(cores)
        ]
        pinned = "--ignore=tests/python/docs/test_onnx_nodes.py"  # to one release of onnx
        return [
            Step("C++", 60, shards, must_print=SOME_PASSED),
            self.pytest("Python", 120, "tests/python", "-q", "-n", str(cores), pinned),
        ]

    def scaling(self) -> list[Step]:
        return [self.python("from one core to all", 190, "bench/threads.py", self.cases)]
