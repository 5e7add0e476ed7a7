"""Child processes and error messages."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def python(*args, check=True, **variables):
    """Runs a Python that can import these helpers. A variable that is None is removed."""
    paths = [str(HERE), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"PYTHONPATH": os.pathsep.join(paths), **variables}
    env = {k: str(v) for k, v in {**os.environ, **variables}.items() if v is not None}
    done = subprocess.run(
        [sys.executable, *map(str, args)], env=env, capture_output=True, text=True, timeout=300
    )
    if check:
        assert done.returncode == 0, done.stdout + done.stderr
    return done


@contextmanager
def refused(error, *words):
    """Expects `error`, with each of `words` in its message, and not inside a longer word."""
    with pytest.raises(error) as caught:
        yield
    message = str(caught.value)
    for word in words:
        assert re.search(rf"(?<!\w){re.escape(str(word))}(?!\w)", message), (word, message)
