#!/usr/bin/env python3
"""Counts what the GPU's reductions issue for each byte that they read, and fails on too much.

It reads the sm_90 machine code in the files that it is given. A kernel's steady loop is the
innermost one that reads memory. That has a way through it for each width of load, and each way is
charged with its costliest branches. What a thread does before and after the loop is not counted.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

# An H100 SXM has 132 multiprocessors and reads 3.35 TB/s. Its clock often runs above this.
BYTES_PER_CLOCK = 3.35e12 / 132 / 1.755e9
# The threads that a multiprocessor serves in a clock, in all and in each of its slower pipes.
RATES = {"all": 128, "integer": 64, "multiply": 64, "float64": 64, "convert": 16}
# Whatever is not named here is charged to the integer pipe, which also compares and selects floats.
PIPES = {
    "multiply": r"IMAD|IDP|H(ADD|MUL|FMA)2",
    "float64": r"D(ADD|MUL|FMA|SETP)",
    "convert": r"F2F\.|F2I|I2F(\.|$)|MUFU|FRND|FLO|POPC",
    "all": r"F(ADD|MUL|FMA)|U|LD|BRA|BSSY|BSYNC|BREAK|CALL|NOP|WARPSYNC",
}
# Narrower loads gather bytes that are not neighbours, which memory cannot deliver at its speed.
LEAST_JUDGED_LOAD = 4

INSTRUCTION = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(@!?U?P\w+ )?([A-Z][\w.]*)\s*([^;]*);")


@dataclass(frozen=True)
class Instruction:
    address: int
    opcode: str
    is_conditional: bool
    target: int | None  # of a branch

    def loaded_bytes(self) -> int:
        if not re.match(r"LDG?\.", self.opcode):
            return 0
        bits = re.search(r"\.[US]?(8|16|64|128)(\.|$)", self.opcode)
        return int(bits[1]) // 8 if bits else 4

    def cost(self) -> Counter[str]:
        pipe = next((p for p, names in PIPES.items() if re.match(names, self.opcode)), "integer")
        # A product of 64 bits takes two turns.
        turns = 2 if re.match(r"IMAD\.(WIDE|HI)", self.opcode) else 1
        return Counter({pipe: turns, "all": 1, "bytes": self.loaded_bytes()})


def parse(listing: str) -> Iterator[tuple[str, list[Instruction]]]:
    for function in listing.split("Function : ")[1:]:
        code = []
        for address, guard, opcode, operands in INSTRUCTION.findall(function):
            target = int(operands.split()[-1], 16) if opcode.startswith("BRA") else None
            code.append(
                Instruction(int(address, 16), opcode, bool(guard) or "," in operands, target)
            )
        yield function.partition("\n")[0], code


def steady_loops(code: list[Instruction]) -> list[list[Instruction]]:
    ends = {i.target: i.address for i in code if i.target is not None and i.target <= i.address}
    loops = [[i for i in code if start <= i.address <= end] for start, end in ends.items()]
    reading = [loop for loop in loops if any(i.loaded_bytes() for i in loop)]
    return [loop for loop in reading if not any(set(other) < set(loop) for other in reading)]


def ways_through(loop: list[Instruction]) -> dict[int, Counter[str]]:
    """By the bytes of its narrowest load, the most that one round costs in each pipe."""
    arriving: dict[int, dict[int, Counter[str]]] = {i.address: {} for i in loop}
    arriving[loop[0].address] = {0: Counter()}
    finished: dict[int, Counter[str]] = {}
    for instruction, following in zip(loop, [*loop[1:], None], strict=True):
        target, onward = instruction.target, []
        if target == loop[0].address:
            onward.append(finished)
        elif target in arriving and target > instruction.address:
            onward.append(arriving[target])
        # A loop inside this one counts once.
        leaves = target is None or instruction.is_conditional or target < instruction.address
        if following is not None and leaves:
            onward.append(arriving[following.address])
        for width, cost in arriving[instruction.address].items():
            narrowest = min(filter(None, [width, instruction.loaded_bytes()]), default=0)
            for ways in onward:
                ways[narrowest] = ways.get(narrowest, Counter()) | cost + instruction.cost()
    return {width: cost for width, cost in finished.items() if width > 0}


def per_byte(code: list[Instruction]) -> dict[int, dict[str, float]]:
    ways: dict[int, Counter[str]] = {}
    for loop in steady_loops(code):
        for width, cost in ways_through(loop).items():
            ways[width] = ways.get(width, Counter()) | cost
    # Narrower loads may overlap, but the widest read each byte once.
    useful = ways[max(ways)]["bytes"]
    return {width: {pipe: cost[pipe] / useful for pipe in RATES} for width, cost in ways.items()}


def share_of_busiest_pipe(counts: dict[str, float]) -> float:
    return max(counts[pipe] * BYTES_PER_CLOCK / rate for pipe, rate in RATES.items())


def short_name(function: str) -> str:
    name = re.sub(r"tenfold::|cuda::|\(anonymous namespace\)::", "", function)
    types, form = re.findall(r"FoldKernel<(.*?), \(Form\)(\d)>", name)[0]
    return f"{['rows', 'columns'][int(form)]} of {types}"


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="objects, libraries or programs")
    rows = []
    for file in parser.parse_args().files:
        listing = output_of("c++filt", given=output_of("cuobjdump", "-sass", "-arch=sm_90", file))
        for function, code in parse(listing):
            if "FoldKernel" in function:
                rows += [(short_name(function), *way) for way in per_byte(code).items()]
    print(
        f"{'instructions for each byte':64}load{''.join(f'{pipe:>9}' for pipe in RATES)}  busiest"
    )
    limits = "".join(f"{rate / BYTES_PER_CLOCK:9.2f}" for rate in RATES.values())
    print(f"{'what an H100 can issue':68}{limits}")
    judged = []
    for name, width, counts in sorted(rows, key=lambda row: (row[0], -row[1])):
        share = share_of_busiest_pipe(counts)
        judged += [(share, name)] if width >= LEAST_JUDGED_LOAD else []
        print(f"{name:64}{width:4}{''.join(f'{n:9.2f}' for n in counts.values())}{share:9.0%}")
    over = sorted({name for share, name in judged if share > 1})
    share, name = max(judged)
    print(f"{len(over)} kernels are bound by instructions; the busiest is {name}, at {share:.0%}")
    return int(bool(over))


if __name__ == "__main__":
    sys.exit(main())
