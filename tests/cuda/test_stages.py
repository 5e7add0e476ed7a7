"""scripts/gpu keeps to its time limits, and calls nothing passed that did not pass."""

import importlib
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def visit(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/gpu")
    return importlib.import_module("visit")


def test_each_command_of_the_manual_fits_ten_minutes(visit, tmp_path):
    page = (ROOT / "docs/cuda.md").read_text("utf-8")
    stages = visit.Stages(visit.Kit(tmp_path), tmp_path, "")
    steps = {name: getattr(stages, name)() for name in visit.NAMES}
    stated = {name: int(most) for name, most in re.findall(r"\| `(\w+)` \| (\d+) \|", page)}
    assert stated == {name: sum(step.seconds for step in own) for name, own in steps.items()}
    commands = [names.split() for names in re.findall(r"^\./dev gpu (.*) --out", page, re.M)]
    assert [name for names in commands for name in names] == list(visit.NAMES[1:])
    for names in [*commands, ["build"]]:
        limits = [step.seconds + visit.GRACE_SECONDS for name in names for step in steps[name]]
        assert sum(limits) < 590


def test_every_kind_of_failure_is_reported_and_the_next_step_runs(visit, tmp_path):
    def python(name, code, seconds=60, must_print=""):
        return visit.Step(name, seconds, [[sys.executable, "-c", code]], must_print=must_print)

    steps = [
        python("prints", "print('[  PASSED  ] 3')", must_print=r"\] [1-9]"),
        python("matches nothing", "print('[  PASSED  ] 0')", must_print=r"\] [1-9]"),
        python("fails", "raise SystemExit(3)"),
        python("hangs", "import time; time.sleep(1000)", seconds=0.2),
        visit.Step("is missing", 60, [[tmp_path / "absent"]]),
    ]
    verdicts = visit.run_stage("trial", steps, {}, tmp_path, 1)
    assert [passed for _, passed in verdicts] == [True, False, False, False, False]
    faults = re.findall(r"FAILED \((.*)\)", (tmp_path / "summary.txt").read_text())
    missing = f"{tmp_path / 'absent'}: No such file or directory"
    assert faults == ["no test ran", "status 3", "out of time", missing]
    assert "[  PASSED  ] 3" in (tmp_path / "trial.log").read_text()


def test_a_kit_of_other_sources_is_refused(visit, tmp_path):
    kit = visit.Kit(tmp_path / "kit")
    assert "no programs" in kit.why_unusable()
    kit.gather(tmp_path)
    assert kit.why_unusable() is None
    (kit.folder / "sources.sha256").write_text("0")
    assert "sources have changed" in kit.why_unusable()
