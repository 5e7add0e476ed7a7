"""bench/gpu.py computes what it times. Here the cases are small, and not timed."""

import dataclasses
import importlib
from pathlib import Path

import pytest


@pytest.fixture
def board(torch, emulator, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    board = importlib.import_module("gpu")
    if emulator:
        draw = board.operands_of
        monkeypatch.setattr(
            board, "operands_of", lambda case, _: [x.cuda() for x in draw(case, "cpu")]
        )
        ours = board.with_tenfold
        monkeypatch.setattr(board, "with_tenfold", lambda *given: lambda: ours(*given)().cpu())
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "an emulator")
    return board


def shrunk(case):
    shape, other = ([min(n, 17) for n in dims] for dims in (case.shape, case.other))
    return dataclasses.replace(case, shape=tuple(shape), other=tuple(other))


def test_each_case_is_right(board, torch):
    cases = board.chosen("", 1 << 30)
    assert len(cases) > 30
    for case in cases:
        row = board.measure(shrunk(case), "cuda:0", lambda call: call() is not None, False)
        assert row["right"], case.name
        if case.op == "multiply":
            assert torch.broadcast_shapes(case.shape, case.other) == case.shape


@pytest.mark.parametrize(("pattern", "status", "timed"), [("/argmax-logits", 0, 2), ("^$", 1, 0)])
def test_the_report(board, monkeypatch, capsys, pattern, status, timed):
    monkeypatch.setattr(board, "scaled", lambda case, _: shrunk(case))
    monkeypatch.setattr(board, "microseconds", lambda _: 1.0)
    monkeypatch.setattr("sys.argv", ["gpu.py", pattern, "--without-cupy"])
    assert board.main() == status
    assert f"{timed} cases were timed; 0 failed" in capsys.readouterr().out
