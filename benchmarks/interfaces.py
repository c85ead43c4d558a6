"""Each feature through each interface: python -m benchmarks.interfaces [LOG ...] [--only FEATURE ...]

The library and the command start their own workers, as they do for a user, and the command also starts
Python. The server's workers are warm. CPU seconds are those of all processes together, the server included.
The command's study also writes every table and figure, which the library's and the client's do not.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import shaining
from benchmarks.explain import REAL, cpu_seconds
from tests.service.server import Server, until

MINERS = ["inductive-infrequent", "split"]
SPEC = {"features": {"nusa": [1, 2], "tlv": [2, 10]}, "miners": MINERS, "base_sample": 20}
FEATURES = ("features", "evaluate", "explain", "study")


def command(*arguments):
    env = {name: value for name, value in os.environ.items() if name != "SHAINING_SERVER"}
    program = Path(sys.executable).with_name("shaining")
    subprocess.run([program, *arguments], env=env, check=True, capture_output=True)


def ways(feature, path, client, url, folder):
    """Through the library, the client, the command, and the command with --server."""
    miners = ["--miner", ",".join(MINERS)]
    calls = {
        "evaluate": lambda place: place.evaluate(path, MINERS, progress=False),
        "explain": lambda place: place.explain(path, miners=MINERS, progress=False).contributions(),
        "study": lambda place: place.run_study(SPEC, progress=False).importance(),
    }
    if feature == "features":
        python = [
            lambda: shaining.compute_features(shaining.read_log(path)),
            lambda: client.upload_log(path).features(),
        ]
        line = [feature, path]
    else:
        python = [partial(calls[feature], place) for place in (shaining, client)]
        line = [feature, path, *miners]
    if feature == "study":
        (spec := folder / "spec.json").write_text(json.dumps(SPEC))
        line = ["run", spec, "--out", folder / "results", "--overwrite"]
    return [*python, partial(command, *line), partial(command, *line, "--server", url)]


def timed(call):
    started, cpu = time.monotonic(), cpu_seconds()
    call()
    return f"{time.monotonic() - started:.2f} ({cpu_seconds() - cpu:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path)
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES)
    parser.add_argument("--workers", type=int, help="of the server")
    options = parser.parse_args()
    logs = options.logs or [REAL / "running_example.xes.gz", REAL / "bpic2012.xes.gz"]
    row = "{:40}{:>18}{:>18}{:>18}{:>18}".format
    print(row("seconds (CPU seconds)", "library", "client", "command", "--server"))
    print(row("--help", "", "", timed(partial(command, "--help")), ""))
    settings = {"workers": options.workers} if options.workers else {}
    with TemporaryDirectory() as folder, Server(Path(folder, "data"), **settings) as server:
        until(lambda: server.http.get("/readyz").json().get("warm"), 600, pause=0.5)
        client = shaining.Client(server.url, api_key="")
        # A script imports once, however many calls it makes.
        shaining.evaluate, shaining.compute_features(shaining.read_log([["a"]]))
        for feature in options.only:
            for path in [Path()] if feature == "study" else logs:
                times = map(timed, ways(feature, path, client, server.url, Path(folder)))
                print(row(f"{feature} {path.name}", *times), flush=True)


if __name__ == "__main__":
    main()
