import json
import re

import pytest

from shaining.errors import InputError
from shaining.logs.reading import read_log
from shaining.models import Model, Net, Transition
from shaining.models.files import parse_model, read_model, write_bpmn, write_pnml
from shaining.models.labels import match_labels, spelt_like
from tests.models.test_inclusive import measured
from tests.models.test_ptml import complete, ptml

LACKING = "?"


def with_labels(*labels):
    return Model(Net(1, tuple(Transition(label, (), ()) for label in labels), (), ()))


@pytest.mark.parametrize(
    ("activities", "meanings"),
    [
        (["check in"], {"check\nin": "check in", "check\u00a0in ": "check in", "check in": "check in"}),
        (["prüfen", "Straße"], {"pru\u0308fen": "prüfen", "STRASSE": "Straße", "prufen": LACKING}),
        (["Pay", "pay"], {"Pay": "Pay", "pay ": "pay", "PAY": LACKING}),
        (["Pay"], {"Pay": "Pay", "pay": LACKING}),
        (["a", "b", "c", "d"], {"A+COMPLETE": "a", "b\\ncomplete": "b", "c\\\\ncomplete": "c", "d+": "d"}),
        (["a"], {"a+start": None, "a+complete": "a", "b+schedule": None, "b+complete": LACKING}),
        (["a"], {"a\\nstart": None, "a\\ncomplete": "a", "Project\nstart": LACKING}),
        (["a", "b"], {"a+start": "a", "b+start": "b"}),
        (["a+start", "a+complete"], {"a\\nstart": "a+start", "a": "a+complete", "b+start": LACKING}),
        (["a", "b"], {"a+schedule": "a", "b+schedule": None, "b+complete": "b"}),
        (["a", "b", "cd"], {"a + complete": "a", "b\\n(complete)": "b", "c\xadd": "cd", "[tau]": None}),
        (["rate A"], {"rate A": "rate A", "rate A+": LACKING}),
        (["x", "x+complete"], {"x+complete": "x+complete"}),
        (
            ["a"],
            {"a": "a"} | dict.fromkeys(["tau", "τ", "INVISIBLE", "tau from tree", "tauSplit_1", "skip_3"]),
        ),
        (["a"], {"a": "a", "tau protein": LACKING, "skip": LACKING, "t1": LACKING}),
        (
            ["a", "INVISIBLE ink"],
            {
                "a": "a",
                "INVISIBLE ink": "INVISIBLE ink",
                "INVISIBLE No fine": None,
                "Invisible mend": LACKING,
            },
        ),
        (["tau", "Invisible"], {"tau": "tau", "INVISIBLE": "Invisible", "tau 2": None}),
    ],
)
def test_a_label_means_the_one_activity_that_it_can_mean(activities, meanings):
    match = match_labels(with_labels(*meanings), activities)
    assert match.meanings | dict.fromkeys(match.unmatched_labels, LACKING) == meanings


def test_both_sides_list_what_the_other_lacks_and_nothing_in_common_is_an_error():
    assert match_labels(with_labels("A", "x", "tau"), ["z", "a", "b"])[1:] == (["x"], ["b", "z"])
    with pytest.raises(InputError, match=r"^mine has no label.*'tau', 'x'.*'a', 'b'"):
        match_labels(with_labels("x", "tau"), ["a", "b"], "mine")


def test_a_tree_stays_a_tree():
    assert repr(spelt_like(parse_model(ptml(("xor", "A", "tau"))), ["a"]).tree) == "X( 'a', tau )"


def woped(*steps, page=""):
    """Each step is a place, a transition and a place. A transition that starts with 't' is an operator."""
    places = {place for step in steps for place in step.split()[::2]}
    parts = [f'<place id="{place}"/>' for place in sorted(places)]
    for before, name, later in map(str.split, steps):
        operator = f'<operator id="{name}" type="104"/>' * name.startswith("t")
        parts += [
            f'<transition id="{name}"><name><text>{name}</text></name>',
            f'<toolspecific tool="WoPeD">{operator}</toolspecific></transition>',
            f'<arc id="a1" source="{before}" target="{name}"/>',
            f'<arc id="a2" source="{name}" target="{later}"/>',
        ]
    return f"<net>{''.join(parts)}{page}</net>"


def test_the_pages_of_woped_replace_their_transitions():
    inner = f'<page id="sub1_sub1">{woped("m b n", "n c o")}</page>'
    page = f'<page id="sub1">{woped("p a m", "m sub1_sub1 o", page=inner)}</page>'
    page += f'<page id="z">{woped()}</page>'
    assert complete(parse_model(f"<pnml>{woped('i z p', 'p sub1 o', page=page)}</pnml>".encode())) == {"zabc"}


def test_an_operator_of_woped_is_silent_unless_it_has_a_name_or_the_log_has_it():
    model = parse_model(f"<pnml>{woped('i t1 p', 'p t2 q', 'q test r', 'r a o')}</pnml>".encode())
    copies = (
        Model.from_bytes(model.to_bytes()),
        parse_model(write_pnml(model)),
        parse_model(write_bpmn(model)),
    )
    for each in (model, *copies):
        assert spelt_like(each, ["a", "t2"]).labels == ["a", "t2", "test"]


def test_a_task_of_woped_that_joins_and_splits_is_one_step():
    file = f"<pnml>{woped('i a p', 'i b q', 'p t1 m', 'q t2 m', 'm t3 o', 'm t4 r', 'r c o')}</pnml>"
    file = re.sub(r"<text>t\d", "<text>x", file)
    centre = '<place id="m"><toolspecific tool="WoPeD"><operator id="t" type="106"/></toolspecific></place>'
    assert complete(parse_model(file.replace('<place id="m"/>', centre).encode())) == {
        "ax",
        "bx",
        "axc",
        "bxc",
    }


def test_in_a_net_of_prom_5_a_transition_is_its_log_event_or_silent():
    file = f"<pnml>{woped('i x1 p', 'p x2 q', 'q x3 o')}</pnml>"
    for step in ("start", "complete"):
        file = file.replace('D"></', f'D"><logevent><name>a</name><type>{step}</type></logevent></', 1)
    assert complete(spelt_like(parse_model(file.encode()), ["a"])) == {"a"}


@pytest.mark.parametrize("samples", ["models", "logs/reported"])
def test_the_samples_of_other_tools_have_their_expected_metrics(shared, samples):
    folder = shared / samples
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        if not name.endswith((".bpmn", ".pnml", ".ptml")):
            continue
        if "refuse" in expected:
            with pytest.raises(InputError, match=f"(?i){'|'.join(expected['refuse'])}"):
                read_model(folder / name)
            continue
        log = read_log(folder / expected["log"])
        model = spelt_like(read_model(folder / name), log.activities)
        assert {metric: measured(metric, log, model) for metric in expected["metrics"]} == expected["metrics"]
