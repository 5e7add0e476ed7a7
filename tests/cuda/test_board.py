"""bench/gpu.py computes what it times. Here the cases are small, and not timed."""

import dataclasses
import importlib
from pathlib import Path


def test_each_case_is_right(torch, emulator, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    board = importlib.import_module("gpu")
    if emulator:
        draw = board.operands_of
        monkeypatch.setattr(
            board, "operands_of", lambda case, _: [x.cuda() for x in draw(case, "cpu")]
        )
        monkeypatch.setattr(board, "with_cupy", lambda *_: None)
        ours = board.with_tenfold
        monkeypatch.setattr(board, "with_tenfold", lambda *given: lambda: ours(*given)().cpu())
    cases = board.chosen("", 1 << 30)
    assert len(cases) > 30
    for case in cases:
        shape, other = ([min(n, 17) for n in dims] for dims in (case.shape, case.other))
        small = dataclasses.replace(case, shape=tuple(shape), other=tuple(other))
        assert board.measure(small, "cuda:0", lambda call: call() is not None)["right"], case.name
        if case.op == "multiply":
            assert torch.broadcast_shapes(case.shape, case.other) == case.shape
