import json
import random

import pytest

from shaining.errors import InputError, LimitError
from shaining.models import Model, Operator, Tree, as_model
from shaining.models.files import parse_model, write_ptml
from tests.definitions import random_tree
from tests.models.test_inclusive import net_prefixes


def ptml(nested):
    """From a letter, None, or a tag and its children."""
    queue, parts = [nested], []
    for at, node in enumerate(queue):
        tag, *children = node if isinstance(node, tuple) else ["manualTask" if node else "automaticTask"]
        parts.append(f'<{tag} id="{at}" name="{"" if children else node or "tau"}"/>')
        for child in children:
            parts.append(f'<parentsNode id="e{len(queue)}" sourceId="{at}" targetId="{len(queue)}"/>')
            queue.append(child)
    return f'<ptml><processTree root="0">{"".join(parts)}</processTree></ptml>'.encode()


def complete(model):
    return {"".join(trace) for trace, ends in net_prefixes(model.net, 4).items() if ends}


@pytest.mark.parametrize(
    ("nested", "traces"),
    [
        ("a", "a"),
        (("sequence", ("def", "a", None), ("and", "b", "c")), "abc acb bc cb"),
        (("sequence", ("xorLoop", "a", None, "c"), "d"), "acd aacd"),
        (("defLoop", "a", ("timeOut", "b")), "a aba"),
        (("or", "a", "b", "c"), "a b c ab ba ac ca bc cb abc acb bac bca cab cba"),
    ],
)
def test_each_operator_has_its_traces(nested, traces):
    assert complete(parse_model(ptml(nested))) == set(traces.split())


def with_shared_ids(file, **same):
    for id, other in same.items():
        file = file.replace(f'd="{id[1:]}"'.encode(), f'd="{other}"'.encode())
    return file


@pytest.mark.parametrize(
    ("nested", "same", "traces"),
    [
        (("sequence", "b", ("xor", "b", "c")), {"n3": 1}, "bb bc"),
        (("sequence", ("xor", "a", None), ("xor", "b", None)), {"n6": 4}, "ab a b -"),
        (
            ("xor", ("sequence", "a", "b"), ("and", ("sequence", "a", "b"), "c")),
            {"n5": 1, "n7": 3, "n8": 4},
            "ab abc acb cab",
        ),
    ],
)
def test_equal_subtrees_may_share_an_id(nested, same, traces):
    assert complete(parse_model(with_shared_ids(ptml(nested), **same))) == {
        t.strip("-") for t in traces.split()
    }


def test_pm4py_reads_our_trees_and_we_read_its():
    from pm4py.objects.process_tree.exporter.variants.ptml import export_tree_as_string
    from pm4py.objects.process_tree.importer.variants.ptml import import_tree_from_string

    rng = random.Random(0)
    for _ in range(25):
        model = as_model(random_tree(rng, "abcd", 2))
        theirs = import_tree_from_string(write_ptml(model))
        for other in (as_model(theirs), parse_model(export_tree_as_string(theirs))):
            assert net_prefixes(other.net, 3) == net_prefixes(model.net, 3)


def test_a_loop_with_two_ways_back_is_not_written_as_one_with_a_way_out():
    tree = Tree.from_nested("*", lambda n: (Operator.LOOP, "abc", None) if n == "*" else (None, (), n))
    assert complete(parse_model(write_ptml(Model.of_tree(tree)))) == {"a", "aba", "aca"}


def test_a_deep_tree_survives_its_file_and_storage():
    def chain(n):
        return (None, (), f"a{-n}") if n <= 0 else (list(Operator)[n % 4], (-n, n - 1), None)

    model = Model.of_tree(Tree.from_nested(1200, chain))
    assert parse_model(write_ptml(model)).tree == Model.from_bytes(model.to_bytes()).tree == model.tree


def test_a_net_that_was_stored_without_its_tree_keeps_its_bytes_and_has_no_ptml():
    stored = json.dumps([parse_model(ptml("a")).net, None, True], separators=(",", ":")).encode()
    assert Model.from_bytes(stored).to_bytes() == stored
    with pytest.raises(InputError, match="PNML or the BPMN"):
        write_ptml(Model.from_bytes(stored))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (ptml(("interleaved", "a", "b")), "interleaved '0'"),
        (ptml(("xorLoop", "a")), "xorLoop '0'"),
        (ptml(("manualTask", "a")), "manualTask '0'"),
        (ptml(("xor", "a", "b")).replace(b'targetId="2"', b'targetId="0"'), "one parent"),
        (ptml(("xor", "a", "b")).replace(b'"0" targetId="2"', b'"2" targetId="2"'), "'b' is not below"),
        (with_shared_ids(ptml(("xor", "a", "b")), n2=1), "no id of its own"),
        (with_shared_ids(ptml(("xor", ("and", "a", "b"), ("and", "c", "d"))), n2=1), "no id of its own"),
        (with_shared_ids(ptml(("xor", ("xor", "a"), "a")), n1=0, n3=2), "no id of its own"),
        (ptml("a").replace(b'root="0"', b""), "root"),
    ],
)
def test_what_is_no_tree_is_refused_by_name(file, cause):
    with pytest.raises(InputError, match=cause):
        parse_model(file)


def test_nested_inclusive_choices_are_limited():
    nested = "a"
    for _ in range(40):
        nested = ("or", "b", nested)
    with pytest.raises(LimitError):
        parse_model(ptml(nested))
