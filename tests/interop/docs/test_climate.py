"""The climate example, on a worker process that could hold under a quarter of its files."""

import re

from support import ROOT, python


def test_climate_example(tmp_path):
    sizes = ["--years=13", "--rows=180", "--workers=1", "--worker-mb=300"]
    done = python(ROOT / "examples" / "python" / "climate.py", *sizes, f"--folder={tmp_path}")
    assert done.stdout.endswith("All results agree with the float64 reference.\n")
    assert float(re.search(r"([\d.]+) times the workers' memory", done.stdout)[1]) >= 4
    assert "nan" not in done.stdout
    assert "exceeded" not in done.stderr, "a worker outgrew its memory, and was restarted"
    assert not any(tmp_path.iterdir())
