"""What the product needs of the machine that it is installed on."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# What `debootstrap --variant=minbase` installs of the libraries that wheels may leave out.
MINIMAL_DEBIAN = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|z|gcc_s|stdc\+\+))\.so")
DRAWING = """
import sys
import psutil
from benchmarks.synthetic import synthetic_study
from shaining.results import Results
from shaining.models import Model, Net, Transition
from shaining.models.files import write_bpmn, write_pnml
from shaining.models.picture import draw
from shaining.plots import render

model = Model(Net(2, (Transition("a", ((0, 1),), ((1, 1),)),), ((0, 1),), ((1, 1),)))
write_bpmn(model), write_pnml(model), draw(model, "svg"), draw(model, "png")
render(Results(synthetic_study({"a": [1, 2]})), "robustness", "png")
print(*(part.path for part in psutil.Process().memory_maps()), sep="\\n")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the libraries of Linux")
def test_downloads_pictures_and_figures_need_no_library_that_a_minimal_debian_lacks():
    run = subprocess.run(
        [sys.executable, "-c", DRAWING], cwd=ROOT, capture_output=True, text=True, check=True
    )
    of_wheels = [path for path in run.stdout.splitlines() if "site-packages" in path and ".so" in path]
    assert of_wheels
    bundled = {Path(path).name for path in of_wheels}
    listing = subprocess.run(["ldd", *of_wheels], capture_output=True, text=True, check=True).stdout
    needed = set(re.findall(r"(\S+) => ", listing)) - bundled
    assert {name for name in needed if not MINIMAL_DEBIAN.match(Path(name).name)} == set()
