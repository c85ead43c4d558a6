import json
import re
from pathlib import Path

from shaining import read_log, read_model

QUICK = "log.csv -m split,inductive --trials 25"


def test_the_answer_comes_first_and_its_command_repeats_it(shaining, server):
    said = shaining(f"advise {QUICK} -o out --server", server.url)
    advice = json.loads(Path("out/advice.json").read_text())
    assert said.out.splitlines()[0] == advice["sentence"]
    (flags,) = re.findall(r"shaining evaluate LOG (.*)", said.out)
    (again,) = shaining(f"evaluate log.csv {flags} --json --server", server.url).json["results"]
    assert again["metrics"].items() >= advice["best"]["metrics"].items()
    (scored,) = shaining("evaluate log.csv --model out/model.bpmn --json --server", server.url).json[
        "results"
    ]
    assert scored["metrics"]["fscore"] == advice["best"]["metrics"]["fscore"]
    assert read_log("out/filtered-log.csv").id == advice["best"]["log_id"]
    assert len(list(Path("out/alternatives").glob("*.svg"))) == len(advice["alternatives"]) > 0
    assert advice["sought"] in said.out and f"1. {advice['alternatives'][0]['reason']}" in said.out
    assert shaining(f"advise {QUICK} -o out").status == 2
    assert shaining(f"advise {QUICK} --json --workers 1").json == advice | {"files": []}


def test_a_steered_search_is_repeated_by_its_command(shaining, server):
    said = shaining(f"advise {QUICK} --mask drop_activities=b --require c -o out --server", server.url).out
    best = json.loads(Path("out/advice.json").read_text())["best"]
    (flags,) = re.findall(r"shaining evaluate LOG (.*)", said)
    (again,) = shaining(f"evaluate log.csv {flags} --json --server", server.url).json["results"]
    assert again["score"] == best["score"] and "includes 'c'" in said
    assert Path("out/model-deviations.svg").stat().st_size > Path("out/model.svg").stat().st_size
    left = read_log("out/filtered-log.csv")
    assert left.id == best["log_id"] and "b" not in left.activities


def test_overwriting_spares_the_users_own_files(shaining, server):
    own = [Path(name) for name in ("model.csv", "model.py", "alternatives/1.txt")]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(Path("log.csv").read_bytes())
    (stale := Path("alternatives/5-smaller.pnml")).touch()
    line = "advise model.csv -m split --trials 2 --min-fitness 0 --time-column none -o ."
    assert "5-smaller.pnml" in shaining(line).err
    said = shaining(f"{line} --overwrite --server", server.url)
    assert all(path.exists() for path in own) and not stale.exists()
    assert re.search("To repeat it: .* --time-column=none", said.out)


def test_conditions_that_nothing_meets_fail(shaining, server):
    said = shaining(f"advise {QUICK} --max-size 1 --server", server.url)
    assert said.status == 1 and "has at most 1 nodes" in said.out


def test_explain_names_the_best_masks_and_writes_their_model(shaining, server):
    line = "explain log.csv -m inductive --metric fscore --mask top_variants=2,repeats -o why --server"
    Path("why/models").mkdir(parents=True)
    (own := Path("why/models/best-guess.pnml")).touch()
    said = shaining(line, server.url).out
    assert own.exists()
    assert "top_variants alone" in said and "Best for inductive: top_variants," in said
    assert read_model("why/models/best-1-inductive.ptml").labels == list("abcd")
