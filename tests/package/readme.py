"""Runs the README's Python examples on the installed package, and checks what they compute."""

import re
import sys
from pathlib import Path

import tenfold

assert Path(tenfold.__file__).resolve().is_relative_to(Path(sys.prefix).resolve())
page = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
names = {}
for example in examples:
    exec(example, names)
assert names["normals"].values.tolist() == [1] * 12
assert not names["anomalies"].values.any()
names["pooled"].sum().backward()
assert round(names["h"].grad.sum().item()) == 8 * len(names["targets"].unique())
print(f"the README's {len(examples)} examples ran")
