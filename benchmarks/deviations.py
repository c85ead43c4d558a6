"""Deviations through each interface: python -m benchmarks.deviations [LOG ...]

The model is that of the infrequent Inductive Miner on the 30 most frequent variants. Each interface reads the
log, aligns it, and makes the three tables and the picture. The client's parts are then timed one by one.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import shaining
from benchmarks.explain import REAL
from benchmarks.interfaces import command, timed
from shaining.models.files import write_pnml
from tests.service.server import Server

LOGS = [REAL / "sepsis.xes.gz", REAL / "bpic2012.xes.gz", REAL.parent / "corpus/bpic2015_1.json.gz"]


def everything(place, log, model):
    found = place.find_deviations(log, model)
    return found.activities(), found.alignments(), found.cases(log), found.picture()


def routes(server, client, log, model):
    """Yield the time of each request. A new upload of the model in another format is not yet aligned."""
    url, query = f"/v1/models/{client.upload_model(model).id}", {"log_id": client.upload_log(log).id}
    for name, ending in ("first", "deviations"), ("again", "deviations"), ("page", "alignments"):
        yield f"{name} {timed(partial(server.get, f'{url}/{ending}', **query))}"
    yield f"picture {timed(lambda: server.http.get(f'{url}/picture', params=query).raise_for_status())}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path, default=LOGS)
    row = "{:40}{:>18}{:>18}{:>18}".format
    print(row("seconds (CPU seconds)", "library", "client", "command"))
    with TemporaryDirectory() as folder, Server(Path(folder, "data"), workers=1, warm_up=False) as server:
        client, model = shaining.Client(server.url, api_key=""), Path(folder, "model.pnml")
        for at, log in enumerate([REAL / "running_example.xes.gz", *parser.parse_args().logs]):
            mining = {"masks": {"top_variants": 30}, "metrics": ["size"], "workers": 1, "progress": False}
            mined = shaining.evaluate(log, "inductive-infrequent", **mining).iloc[0]
            model.write_bytes(write_pnml(mined["model"]))
            times = [timed(partial(everything, place, log, model)) for place in (shaining, client)]
            # The first log only warms the server's workers and this process.
            if at:
                times.append(timed(partial(command, "deviations", log, model, "-o", folder, "--overwrite")))
                print(row(f"{log.name}, {mined['size']:g} nodes", *times))
                print("  HTTP:", ", ".join(routes(server, client, log, mined["model"])), flush=True)


if __name__ == "__main__":
    main()
