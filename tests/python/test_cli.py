"""python -m tenfold."""

import pickle
import subprocess
import sys
import tracemalloc
from itertools import islice
from typing import NamedTuple

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, DTYPES, values
from support import python
from tenfold.__main__ import main
from tenfold._cli import jobs as _cli_jobs


class Line(NamedTuple):
    label: str
    error: float
    numpy_error: float
    note: str


def parse(output):
    lines = []
    for text in output.splitlines():
        if "|" in text and "ms" not in text and not text.startswith("Error"):
            ours, theirs, rest = (cell.split() for cell in text.split("|"))
            assert all(float(x) >= 0 for x in ours[-3:] + theirs), text
            label, note = " ".join(ours[:-3]), " ".join(rest[1:])
            lines.append(Line(label, float(ours[-1]), float(theirs[-1]), note))
    return lines


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tenfold.__main__._SECONDS_PER_TIMING", 0)

    def run(a):
        np.save(tmp_path / "a.npy", a)
        assert main([str(tmp_path / "a.npy")]) == 0
        output = capsys.readouterr()
        assert output.err == ""
        return {line.label: line for line in parse(output.out)}

    return run


def test_built_in_workloads():
    done = python("-W", "error", "-m", "tenfold")
    lines = parse(done.stdout)
    assert done.stderr == ""
    assert {"sum axis=0", "mean axis=3", "take axis=0", "multiply"} <= {x.label for x in lines}
    assert max(line.error for line in lines) < 2e-7


@pytest.mark.parametrize(
    "dtype", [*(t for t in DTYPES if t != BFLOAT16), ">f4", ">i2", ">c16"], ids=str
)
@pytest.mark.parametrize("order", "CF")
def test_every_type(run, dtype, order):
    dtype = np.dtype(dtype)
    lines = run(values((5, 40), dtype.newbyteorder("=")).astype(dtype, order))
    names = ["sum", "mean", "norm"] + ["max", "argmax"] * (dtype.kind != "c")
    reductions = {f"{name} axis={axis}" for name in names for axis in (0, 1)}
    assert set(lines) == reductions | {"sum all", "take axis=0", "multiply"}
    tolerance = 32 * np.finfo(dtype if dtype.kind in "fc" else "f8").eps
    assert max(line.error for line in lines.values()) < tolerance
    assert lines["take axis=0"].error == lines["take axis=0"].numpy_error == 0


@pytest.mark.parametrize(
    "a",
    [
        np.array(2.5),
        np.zeros(0),
        np.zeros((3, 0), "i4"),
        np.zeros((0, 3), "c8"),
        np.zeros((4, 4)),
        np.ones((1,) * 32, "f4"),
        np.array([[np.nan, 1], [np.inf, -np.inf], [np.inf, 2]]),
    ],
    ids=lambda a: f"{a.dtype}{a.shape[:3]}",
)
def test_odd_arrays(run, a):
    lines = run(a)
    assert {"sum axis=0", "take axis=0", "multiply"} <= set(lines)
    assert max(line.error for line in lines.values()) < 1e-15


def test_errors_are_measured_not_assumed(run, monkeypatch):
    monkeypatch.setattr(tenfold, "multiply", lambda a, b: a * b * 1.5)
    monkeypatch.setattr(tenfold, "take", lambda a, indices, axis: a * np.nan)
    lines = run(np.full((100_000, 2), 0.1, "f4"))
    assert lines["multiply"].error == 0.5
    assert lines["take axis=0"].error == np.inf
    assert lines["sum axis=0"].error < 1e-7 < lines["sum axis=0"].numpy_error


def test_a_large_file_is_cropped_only_where_it_must_be_and_says_so(run, monkeypatch):
    monkeypatch.setattr(_cli_jobs, "_MAX_ELEMENTS", 10_000)
    lines = run(np.ones((50_000, 4), "f4"))
    assert lines["sum axis=0"].note == lines["sum all"].note == ""
    assert "(10000, 4)" in lines["sum axis=1"].note
    assert "(2500, 4)" in lines["multiply"].note
    assert "(2500, 4)" in lines["take axis=0"].note


def test_the_reference_uses_bounded_memory():
    a = np.broadcast_to(np.float32(1), (2**23,))
    tracemalloc.start()
    try:
        expected = [job.expected[()] for job in islice(_cli_jobs.jobs(a, ["sum", "norm"]), 2)]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert expected == [2**23, np.sqrt(np.longdouble(2**23))]
    assert peak < 8e6


def cut(path, size):
    np.save(path, np.ones(1000))
    path.write_bytes(path.read_bytes()[:size])


def archive(path):
    with path.open("wb") as file:
        np.savez(file, a=np.ones(3))


UNREADABLE = {
    "missing": (lambda path: None, "No such file"),
    "directory": (lambda path: path.mkdir(), "directory"),
    "empty": (lambda path: path.touch(), "not a .npy"),
    "cut in the data": (lambda path: cut(path, 4000), "truncated"),
    "cut in the header": (lambda path: cut(path, 30), "truncated"),
    "bad header": (lambda path: path.write_bytes(b"\x93NUMPY\1\0\4\0{(\n\n"), "cannot map"),
    "pickle": (lambda path: path.write_bytes(pickle.dumps([1])), "not a .npy"),
    "objects": (lambda path: np.save(path, np.array([None])), "pickled"),
    "archive": (archive, ".npz"),
    "strings": (lambda path: np.save(path, np.array(["abc"])), "U3"),
    "dates": (lambda path: np.save(path, np.zeros(2, "M8[s]")), "datetime64"),
    "records": (lambda path: np.save(path, np.zeros(2, "f4,i1")), "not supported"),
}


@pytest.mark.parametrize(("make", "reason"), UNREADABLE.values(), ids=list(UNREADABLE))
def test_an_unreadable_file_gets_one_line(make, reason, tmp_path):
    path = tmp_path / "a.npy"
    make(path)
    done = python("-m", "tenfold", path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert reason in line.split("a.npy", 1)[1]


def test_lines_arrive_as_they_finish_and_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "tenfold"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert any(line.startswith(b"sum axis=0") for line in process.stdout)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141  # it was still running


def test_version():
    assert python("-m", "tenfold", "--version").stdout == f"tenfold {tenfold.__version__}\n"
