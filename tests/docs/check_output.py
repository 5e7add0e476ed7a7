"""check_output.py PROGRAM SOURCE: the program must succeed, and print what its comments say.

A comment at the end of a line that prints is a line of the output.
"""

import re
import subprocess
import sys
from pathlib import Path

STATED = re.compile(r"\b(?:printf|puts|cout)\b.*; *// (.*)")


def main(program: str, source: str) -> None:
    output = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    unread = (line.strip() for line in output.splitlines())
    for stated in STATED.findall(Path(source).read_text(encoding="utf-8")):
        if stated.strip() not in unread:
            sys.exit(f"the sample says that it prints {stated!r}, but it printed:\n{output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
