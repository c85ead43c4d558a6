"""A miner as a program: `program.py LOG MODEL WHAT [TEXT]`. Its model is the first trace with events."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

log, model, what, *texts = sys.argv[1:]
first = next(trace for trace in Path(log).read_text().split("</trace>") if "<event>" in trace)
names = re.findall(r'<event><string key="concept:name" value="(.*?)"', first)
if what == "fail":
    sys.exit("first words" + " filler" * 200 + " last words")
if what == "spin":
    while time.process_time() < 0.3:
        pass
if what == "sleep":
    time.sleep(0.3)
if what in ("hang", "hoard", "leave"):
    # Its child leaves the process group, as under `timeout` or `setsid`.
    child = subprocess.Popen(["sleep", "1000"], start_new_session=True)
    Path(texts[0] + "~").write_text(json.dumps({"pids": [os.getpid(), child.pid], "log": log}))
    os.rename(texts[0] + "~", texts[0])
    held = b"x" * (900 << 20 if what == "hoard" else 0)
    if what == "hang":
        # As `tests.pacing.hang` does, it starts the stopped clock of the worker that runs it.
        Path(os.environ["TEST_PACING"], f"hangs-{os.getppid()}").touch()
    time.sleep(0 if what == "leave" else 1000)
if what == "echo":
    Path(texts[0]).write_text(json.dumps([*texts[1:], os.environ.get("PYTHONPATH")]))
if what != "nothing":
    tasks = "".join(
        f'<manualTask id="t{n}" name="{name}"/><parentsNode id="e{n}" sourceId="r" targetId="t{n}"/>'
        for n, name in enumerate(names)
    )
    tree = f'<processTree id="p" name="p" root="r"><sequence id="r" name=""/>{tasks}</processTree>'
    Path(model + ".ptml").write_text(f"<ptml>{tree}</ptml>")
