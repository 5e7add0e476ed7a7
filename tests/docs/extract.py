"""extract.py FOLDER PAGES...: writes the pages' C and C++ blocks as programs, and lists them.

A block with main() is a program as it stands. A page's other blocks make one program for each
language. In C++ they are statements, which share a scope under each heading and may use data.h.
In C they are definitions, which PAGE_main.c must call.
"""

import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

SUFFIXES = {"c": "c", "cpp": "cc", "c++": "cc"}
HEADING_OR_BLOCK = re.compile(r"^#+ |^ *```(\S*)[^\n]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^ *#include.*", re.MULTILINE)


class Block(NamedTuple):
    page: Path
    line: int
    section: int
    suffix: str
    code: str

    def located(self) -> str:
        return f'#line {self.line} "{self.page}"\n{self.code}'


def blocks_of(page: Path) -> Iterator[Block]:
    text = page.read_text(encoding="utf-8")
    section = 0
    for match in HEADING_OR_BLOCK.finditer(text):
        language, code = match.groups()
        if code is None:
            section += 1
        elif language in SUFFIXES:
            line = text.count("\n", 0, match.start(2)) + 1
            yield Block(page, line, section, SUFFIXES[language], code)


def join_statements(blocks: list[Block]) -> str:
    lines = [line for block in blocks for line in INCLUDE.findall(block.code)]
    lines += ['#include "data.h"', "int main() {"]
    for _, section in groupby(blocks, lambda block: block.section):
        lines.append("require([]() -> tenfold::Status { using namespace sample_data;")
        lines += [INCLUDE.sub("", block.located()) for block in section]
        lines.append("return {}; }());")
    return "\n".join([*lines, "}\n"])


def join_definitions(blocks: list[Block]) -> str:
    return "".join(map(Block.located, blocks)) + f'#include "{blocks[0].page.stem}_main.c"\n'


def programs_of(page: Path) -> Iterator[tuple[str, str]]:
    fragments: dict[str, list[Block]] = {}
    for block in blocks_of(page):
        if re.search(r"\bint main\(", block.code):
            yield f"{page.stem}_line_{block.line}.{block.suffix}", block.located()
        else:
            fragments.setdefault(block.suffix, []).append(block)
    for suffix, blocks in fragments.items():
        join = join_definitions if suffix == "c" else join_statements
        yield f"{page.stem}_fragments.{suffix}", join(blocks)


def main(folder: Path, *pages: Path) -> None:
    programs = dict(program for page in pages for program in programs_of(page.resolve()))
    if {Path(name).suffix for name in programs} != {".c", ".cc"}:
        sys.exit("found no C samples, or no C++ samples")
    for name, code in programs.items():
        (folder / name).write_text(code, encoding="utf-8")
    print(";".join(programs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
