"""A downloaded file has the behaviour of its model, or there is none."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from shaining.errors import InputError
from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.miners import MINERS
from shaining.models import Model, Net, Transition
from shaining.models.files import parse_model, write_bpmn, write_pnml
from shaining.models.model import as_model
from shaining.registry import load
from tests.definitions import TooLarge, drawn_logs, random_net, random_tree
from tests.models.standard import Game, random_diagram, sketch
from tests.models.test_inclusive import measured, net_prefixes

LOG = Log.from_traces(["a"])


def mined(miner, log):
    return as_model(load(MINERS[miner].discover)(log, **MINERS[miner].complete({})))


def workflow_net(rng):
    """A sequence of steps, some with alternatives, and further places that link them."""
    n = rng.randint(2, 5)
    steps = [({at}, {at + 1}) for at in range(n) for _ in range(rng.randint(1, 2))]
    places = range(n + 1, n + 1 + rng.randint(0, 2))
    for place in places:
        first, second = sorted(rng.sample(range(len(steps)), 2))
        steps[first][1].add(place)
        steps[second][0].add(place)
    sides = [[tuple((place, 1) for place in sorted(side)) for side in step] for step in steps]
    transitions = tuple(Transition(rng.choice([*"abcd", None]), *arcs) for arcs in sides)
    return Net(places.stop, transitions, ((0, 1),), ((n, 1),))


def test_the_bpmn_of_a_net_has_its_traces_and_soundness_or_points_to_the_pnml():
    rng, outcomes = random.Random(0), Counter()
    for make in [random_net, workflow_net, workflow_net, lambda rng: random_tree(rng, "abc", 2)] * 60:
        # Without the mark that a tree's net has, as if it were uploaded.
        model = Model(as_model(make(rng)).net)
        sound = measured("soundness", LOG, model)
        try:
            uploaded = parse_model(write_bpmn(model))
        except InputError as error:
            assert "PNML" in str(error)
            outcomes["refused", sound] += 1
            continue
        outcomes["written", sound] += 1
        assert measured("soundness", LOG, uploaded) == sound
        with suppress(TooLarge):
            assert Game(uploaded.source).prefixes(3) == net_prefixes(model.net, 3)
    assert all(outcomes[outcome, sound] for outcome in ("refused", "written") for sound in (0, 1))


def test_the_pnml_of_a_diagram_has_its_traces_and_soundness_or_points_to_the_bpmn():
    rng, outcomes = random.Random(2), Counter()
    for _ in range(60):
        model = Model(random_diagram(rng))
        game = Game(model.source)
        with suppress(TooLarge):
            sound = game.is_sound()
            uploaded = parse_model(write_pnml(model))
            assert measured("soundness", LOG, uploaded) == sound, model
            assert net_prefixes(uploaded.net, 3) == game.prefixes(3)
            outcomes[model.inclusive is None, sound] += 1
    assert len(outcomes) == 4
    piling = sketch("start>xor1 xor1>a a>xor2 xor2>and and>xor1 and>b b>or xor2>c c>or or>end")
    with pytest.raises(InputError, match="BPMN instead"):
        write_pnml(Model(piling))


@pytest.mark.parametrize("miner", ["inductive", "inductive-infrequent", "split"])
def test_these_miners_models_always_have_a_bpmn_with_their_scores(miner):
    for log in drawn_logs(8, max_events=300):
        model = mined(miner, log)
        uploaded = parse_model(write_bpmn(model))
        for metric in ("fitness", "precision", "soundness", "size", "cfc"):
            assert measured(metric, log, uploaded) == measured(metric, log, model)


def test_the_sound_ilp_net_of_sepsis_does_not_become_an_unsound_diagram(shared):
    log = read_log(shared / "logs/real/sepsis.xes.gz")
    model = mined("ilp", log)
    assert measured("soundness", log, model) == 1
    with pytest.raises(InputError, match="PNML"):
        write_bpmn(model)
    assert parse_model(write_pnml(model)).net == model.net


@pytest.mark.parametrize("write", [write_bpmn, write_pnml])
@pytest.mark.parametrize("name", ["", "a\0"])
def test_a_name_that_a_file_would_change_is_refused(write, name):
    with pytest.raises(InputError, match="Rename"):
        write(Model(Net(2, (Transition(name, ((0, 1),), ((1, 1),)),), ((0, 1),), ((1, 1),))))
