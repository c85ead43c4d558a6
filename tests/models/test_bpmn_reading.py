"""Each construct of BPMN against traces that follow from the standard."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from shaining.errors import InputError, LimitError
from shaining.logs import Log
from shaining.models import Model, as_model
from shaining.models.files import parse_model, write_bpmn
from tests.definitions import TooLarge
from tests.models.processes import LOOP, file_of, process, random_process, traces
from tests.models.standard import Game
from tests.models.test_inclusive import measured

LOG = Log.from_traces(["a"])
AROUND = "start>sub sub>z z>end"
ONE = "start>a a>end"
BOTH = "start>and and>a and>b a>end b>end1"
EVENT = {"sub": 'triggeredByEvent="true"'}


def instances(inside="", sequential="false"):
    tag = "multiInstanceLoopCharacteristics"
    return f'<{tag} isSequential="{sequential}">{inside}</{tag}>'


def error(code):
    return f'<errorEventDefinition errorRef="{code}"/>'


# Per construct: a process, its complete traces of up to four activities ('-' is empty), and its soundness.
CONSTRUCTS = {
    "empty conditions": (process("start_>a a_>b b_>end"), "ab", 1),
    "the only flow has a condition": (process("start>a a?>b b>end"), "ab", 1),
    "condition and default": (process("start>a a?>b a!>c b>end c>end"), "ab ac", 1),
    "empty condition and default": (process("start>a a_>b a!>c b>end c>end"), "ab ac", 1),
    "two conditions": (process("start>a a?>b a?>c b>end c>end"), "ab ac abc acb", 1),
    "condition and plain flow": (process("start>a a?>b a>c b>or c>or or>end"), "ac abc acb", 1),
    "inclusive default": (
        process("start>or or>a or>b or!>c a>or1 b>or1 c>or1 or1>end"),
        "a b ab ba c",
        1,
    ),
    "no start or end": (process("a>b c"), "abc acb cab", 1),
    "a task without a way on": (process("start>xor xor>a xor>b b>end"), "a b", 1),
    "several starts": (process("start>a start1>b a>c b>c c>end"), "ac bc", 1),
    "a gateway that starts": (process("start>a xor>b a>end b>end", {"xor": 'instantiate="true"'}), "a b", 1),
    "ends apart": (process(BOTH), "ab ba", 1),
    "one end for two branches": (process("start>and and>a and>b a>end b>end"), "ab ba", 1),
    "a branch ends in each round": (
        process("start>a a>b b>end1 a>xor xor>a xor>end"),
        "ab abab aabb",
        0,
    ),
    "a deadlock stays one": (process("start>xor xor>a xor>b a>and b>and and>end xor>c c>end1"), "c", 0),
    "terminate": (process("start>and and>a and>b a>terminate b>c c>end"), "a ba bca", 1),
    "terminate before a task can end": (process("start>a a>b a>terminate b>end"), "a", 0),
    "terminate in a subprocess": (
        process(AROUND, sub=process("start>and and>a and>b a>terminate b>end")),
        "az baz",
        1,
    ),
    "a subprocess waits for all": (process(AROUND, sub=process(BOTH)), "abz baz", 1),
    "a subprocess without events": (process(AROUND, sub=process("a b")), "abz baz", 1),
    "nested subprocesses": (process(AROUND, sub=process(AROUND, sub=process(ONE))), "azz", 1),
    "two tokens on a flow of a subprocess": (
        process(AROUND, sub=process("start>and and>a and>xor a>xor xor>b b>end")),
        "abbz babz",
        0,
    ),
    "two instances of a subprocess keep their joins apart": (
        process(
            "start>and and>sub and>xor xor>sub sub>z z>end",
            sub=process("start>or or>a or>b a>or1 b>or1 or1>end"),
        ),
        "aazz azaz abzz azbz bazz bzaz bbzz bzbz",
        0,
    ),
    "an inclusive join in a repeated subprocess": (
        process(
            "start>sub sub>end",
            sub=LOOP + process("start>and and>a and>b a>or b>xor xor>or xor>end1 or>c c>end"),
        ),
        "abc bac",
        1,
    ),
    "an uncaught error": (process(AROUND, sub=process("start>xor xor>a xor>b a>end b>error")), "az b", 1),
    "errors by their codes": (
        process(
            f"{AROUND} error1@sub>x error2@sub>y x>end y>end",
            sub=process(
                "start>xor xor>a xor>b xor>c a>end b>error1 c>error2", error1=error(1), error2=error(2)
            ),
            error2=error(2),
        ),
        "az bx cy",
        1,
    ),
    "escalations": (
        process(f"{AROUND} escalation@sub>x x>end", sub=process("start>a a>xor xor>end xor>escalation")),
        "az ax",
        1,
    ),
    "an escalation that nothing catches": (process(AROUND, sub=process("start>a a>escalation")), "az", 1),
    "a timer on a task": (process("start>a a>b b>end timer@b>c c>end"), "ab ac", 1),
    "a timer on a loop": (process(f"{ONE} timer@a>b b>end", a=LOOP), "a aa aaa aaaa b ab aab aaab", 1),
    "a timer on branches": (process(f"{AROUND} timer@sub>x x>end", sub=process(BOTH)), "abz baz x ax bx", 1),
    "an event subprocess": (
        process("start>a a>b b>end sub", EVENT, sub=process("start>x x>end")),
        "ab x ax",
        1,
    ),
    "a loop": (process(ONE, a=LOOP), "a aa aaa aaaa", 1),
    "a bounded loop that tests first": (
        process(ONE, a='<standardLoopCharacteristics testBefore="true" loopMaximum="2"/>'),
        "- a aa",
        1,
    ),
    "any number of instances": (process(ONE, a=instances()), "- a aa aaa aaaa", 1),
    "three instances": (process(ONE, a=instances("<loopCardinality>3</loopCardinality>")), "aaa", 1),
    "instances as Camunda counts": (
        process(ONE, a=instances("<loopCardinality>${2}</loopCardinality>")),
        "aa",
        1,
    ),
    "a flag as a digit": (
        process(ONE, a='<standardLoopCharacteristics testBefore="1" loopMaximum="1"/>'),
        "- a",
        1,
    ),
    "instances in turn": (process(AROUND, sub=instances("", "true") + process("a>b")), "z abz", 1),
}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_a_construct_has_the_traces_of_the_standard_also_when_downloaded(name):
    body, expected, sound = CONSTRUCTS[name]
    model = parse_model(file_of(body))
    complete = {"".join(trace) or "-" for trace, ends in Game(model.source).prefixes(4).items() if ends}
    assert complete == set(expected.split())
    assert measured("soundness", LOG, model) == sound
    assert measured("fitness", Log.from_traces([trace.strip("-") for trace in complete]), model) == 1
    assert parse_model(write_bpmn(model)) == Model.from_bytes(model.to_bytes()) == model


@pytest.mark.parametrize("kind", ["error", "escalation"])
@pytest.mark.parametrize(
    ("codes", "thrown", "catchers", "caught_by"),
    [
        ("X X Y", 0, [2, 1], "y"),
        ("X X Y", 1, [0, 1], "y"),
        ("X - Y", 0, [2, 1], "y"),
        ("X - X", 0, [1, 2], "y"),
        ("- - Y", 1, [0, 1], "y"),
        ("- - Y", 0, [2, 1], "y"),
    ],
)
def test_what_is_thrown_is_caught_by_its_code(kind, codes, thrown, catchers, caught_by):
    declared = "".join(
        f'<{kind} id="e{at}" {kind}Code="{code.strip("-")}"/>' for at, code in enumerate(codes.split())
    )
    end, first, second = (f'<{kind}EventDefinition {kind}Ref="e{at}"/>' for at in (thrown, *catchers))
    body = process(
        f"{AROUND} error1@sub>x error2@sub>y x>end y>end",
        sub=process("start>a a>error", error=end),
        error1=first,
        error2=second,
    )
    prefixes = Game(parse_model(file_of(body, declared)).source).prefixes(3)
    assert {"".join(trace) for trace, ends in prefixes.items() if ends and "a" in trace} == {f"a{caught_by}"}


def test_random_processes_have_the_traces_of_a_plain_interpreter():
    rng, seen = random.Random(0), Counter()
    for _ in range(80):
        file = file_of(random_process(rng))
        with suppress(TooLarge):
            model = parse_model(file)
            if model.drawn:
                assert Game(model.source).prefixes(5) == traces(file, 5), file
                seen.update(word for word in (b"subProcess", b"boundary", b"terminate") if word in file)
    assert len(seen) == 3
    assert min(seen.values()) >= 10


def test_size_and_cfc_count_what_was_drawn_until_a_download_is_edited():
    inner = process("start>xor xor>a xor>b a>end b>end", a=LOOP)
    model = parse_model(file_of(process(f"{AROUND} timer@sub>and and>x and>y x>end y>end", sub=inner)))
    assert [measured(metric, LOG, model) for metric in ("size", "cfc")] == [8 + 5, 1 + 2]
    edited = parse_model(write_bpmn(model).replace(b"exclusiveGateway", b"inclusiveGateway"))
    assert edited.complexity == edited.source.complexity() != model.complexity


def test_a_definition_that_an_event_refers_to_counts():
    body = process(
        "start>and and>a and>b a>end b>end1", end="<eventDefinitionRef>t:stop</eventDefinitionRef>"
    )
    model = parse_model(file_of(body, '<terminateEventDefinition id="stop"/>'))
    assert {trace for trace, ends in Game(model.source).prefixes(2).items() if ends} == {("a",), ("b", "a")}


def test_pm4pys_object_is_refused_where_only_the_file_tells_its_meaning():
    from pm4py.objects.bpmn.importer.variants.lxml import import_from_string

    for body in (process(AROUND, sub=process(ONE)), process(f"{ONE} error@a>end")):
        with pytest.raises(InputError, match="its file"):
            as_model(import_from_string(file_of(body).decode()))


POOLS = file_of(
    process("start>call call>end", {"call": 'calledElement="t:part"'}),
    f'<process id="part">{process(ONE)}</process><process id="other">{process("b")}</process>'
    '<process id="empty"/><collaboration><participant id="p" name="Help&#10;Desk" processRef="main"/>'
    '<participant id="q" name="Customer" processRef="t:other"/><participant name="Bank" processRef="empty"/>'
    "</collaboration>",
)


@pytest.mark.parametrize(
    ("pool", "label"), [("help desk", "a"), ("main", "a"), ("Customer", "b"), ("q", "b")]
)
def test_a_pool_is_chosen_by_name_or_id_and_has_the_steps_of_what_it_calls(pool, label):
    assert parse_model(POOLS, pool=pool).labels == [label]


@pytest.mark.parametrize("pool", [None, "Bank", "nobody"])
def test_otherwise_the_pools_with_steps_are_named(pool):
    with pytest.raises(InputError, match=r"one of: 'Help Desk', 'Customer'\.$"):
        parse_model(POOLS, pool=pool)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (process(f"{ONE} timer@a>end", {"timer": 'cancelActivity="false"'}), "'timer' may start"),
        (process(f"{ONE} timer@a>end", {"timer": 'cancelActivity="0"'}), "'timer' may start"),
        (process(f"{ONE} timer@b>end"), "'timer' is attached to no"),
        (process(AROUND, sub=instances() + process(ONE)), "'sub' runs several"),
        (process(AROUND, sub=process("start>a start1>a a>end")), "'sub' has several start"),
        (
            process(AROUND, sub=process(ONE)).replace("subProcess", "adHocSubProcess"),
            "'sub' leaves the order",
        ),
        (
            process(f"{ONE} sub", EVENT, sub=process(ONE, {"start": 'isInterrupting="false"'})),
            "'sub' may run",
        ),
        (process(ONE, end="<compensateEventDefinition/>"), "'end' takes part in compensation"),
        (process(ONE, {"a": 'startQuantity="2"'}), "'a' takes or gives"),
        (process("start>call call>end", {"call": 'calledElement="main"'}), "'main' calls itself"),
        (process("start>and and>a and>b a>end timer@a>or b>or or>end"), "'timer' leads to an inclusive"),
        (process("a>b b>a"), "no start event"),
        (
            process(ONE) + '<intermediateThrowEvent id="l"><linkEventDefinition/></intermediateThrowEvent>',
            "'l' links",
        ),
    ],
)
def test_what_has_no_exact_meaning_is_refused_by_name(body, cause):
    with pytest.raises(InputError, match=cause):
        parse_model(file_of(body))


@pytest.mark.parametrize(
    "body",
    [
        process(ONE, a=instances(f"<loopCardinality>{'9' * 5000}</loopCardinality>")),
        process("start>and and>z z>terminate " + " ".join(f"and>a{n} a{n}>end" for n in range(12))),
    ],
    ids=["rounds", "states"],
)
def test_a_process_that_is_too_large_written_out_is_refused(body):
    with pytest.raises(LimitError, match="limit"):
        parse_model(file_of(body))
