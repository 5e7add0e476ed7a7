"""The example on real observations finds the events that are on record."""

import re

import numpy as np
from matplotlib.image import imread
from support import ROOT, python


def test_el_nino_example(tmp_path):
    done = python(ROOT / "examples" / "python" / "el_nino.py", tmp_path / "plot.png")
    assert re.search(r"El Niño: \+1\.\d K in (2009-1[12]|2010-0[12])", done.stdout)
    assert re.search(r"La Niña: -1\.\d K in (2007-1[12]|2008-0[123]|2010-0[89])", done.stdout)
    for panel in np.array_split(imread(tmp_path / "plot.png"), [250]):
        assert (panel[..., 0] > 2 * panel[..., 2]).mean() > 0.02, "nothing is red"
