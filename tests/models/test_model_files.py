from collections import Counter
from contextlib import suppress
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.models import Diagram, Model, Net, Node, Transition
from shaining.models.files import parse_model, read_model, write_bpmn, write_pnml
from shaining.models.layout import net_graph
from shaining.models.picture import draw

AWKWARD = '<b>&"$x^$\\N'
NET = Net(
    3,
    (
        Transition(AWKWARD, ((0, 1),), ((1, 2),)),
        Transition("prüfen", ((1, 1),), ((1, 1),)),
        Transition(None, ((1, 2),), ((2, 1),)),
    ),
    ((0, 1),),
    ((2, 1),),
)
DIAGRAM = Diagram(
    (
        Node("start"),
        Node("or"),
        Node("task", AWKWARD),
        Node("task", "b"),
        Node("or"),
        Node("xor"),
        Node("end"),
    ),
    ((0, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 5), (5, 5), (5, 6)),
)
STEP = Net(2, (Transition("a", ((0, 1),), ((1, 1),)),), ((0, 1),), ((1, 1),))


def pnml(source="", transition="<name><text>a</text></name>", arc="", page="", after=""):
    return f"""<pnml><net id="n"><page id="g"><place id="i">{source}</place><place id="o"/>
        <transition id="t">{transition}</transition><arc id="x" source="i" target="t">{arc}</arc>
        <arc id="y" source="t" target="o"/>{page}</page>{after}</net></pnml>""".encode()


def finals(*markings):
    entries = (
        "".join(f'<place idref="{p}"><text>{n}</text></place>' for p, n in m.items()) for m in markings
    )
    return (
        "<finalmarkings>" + "".join(f"<marking>{entry}</marking>" for entry in entries) + "</finalmarkings>"
    )


def bpmn(middle='<userTask id="t" name="a"/>', flow="", after=""):
    return f"""<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL"><b:process id="p">
        <b:startEvent id="s"/>{middle}<b:endEvent id="e"/><b:sequenceFlow id="f" sourceRef="s" targetRef="t"/>
        <b:sequenceFlow id="g" sourceRef="t" targetRef="e">{flow}</b:sequenceFlow></b:process>{after}
        </b:definitions>""".encode()


@st.composite
def nets(draw):
    n = draw(st.integers(1, 5))
    places = st.dictionaries(st.integers(0, n - 1), st.integers(1, 3), max_size=3)
    tokens = places.map(lambda counts: tuple(sorted(counts.items())))
    labels = st.none() | st.text(
        st.characters(exclude_categories=["C"], include_characters="\r\n\t"), min_size=1
    )
    transitions = draw(st.lists(st.builds(Transition, labels, tokens, tokens), min_size=1, max_size=6))
    return Net(n, tuple(transitions), draw(tokens), draw(tokens))


@given(nets())
def test_a_net_survives_pnml(net):
    assert parse_model(write_pnml(Model(net))).source == net


def test_a_diagram_survives_bpmn():
    assert parse_model(write_bpmn(Model(DIAGRAM))).source == DIAGRAM


def test_pm4py_reads_our_files_and_we_read_its(tmp_path):
    from pm4py.objects.bpmn.exporter import exporter as bpmn_exporter
    from pm4py.objects.bpmn.importer import importer as bpmn_importer
    from pm4py.objects.petri_net.exporter import exporter as pnml_exporter
    from pm4py.objects.petri_net.importer import importer as pnml_importer

    from shaining.models import as_model
    from shaining.models.pm4py import net_to_pm4py

    def sorted_net(net):
        return as_model(net_to_pm4py(net)).source

    def flows(diagram):
        return Counter((diagram.nodes[source], diagram.nodes[target]) for source, target in diagram.flows)

    (path := tmp_path / "model").write_bytes(write_pnml(Model(NET)))
    net, initial, final = pnml_importer.apply(str(path))
    assert as_model((net, initial, final)).source == sorted_net(NET)
    pnml_exporter.apply(net, initial, str(path), final)
    assert sorted_net(read_model(path).source) == sorted_net(NET)

    path.write_bytes(write_bpmn(Model(DIAGRAM)))
    theirs = bpmn_importer.apply(str(path))
    assert flows(as_model(theirs).source) == flows(DIAGRAM)
    bpmn_exporter.apply(theirs, str(path))
    assert flows(read_model(path).source) == flows(DIAGRAM)


def test_bpmn_has_a_shape_per_node_without_overlaps_and_edges_that_touch_them():
    root = etree.fromstring(write_bpmn(Model(DIAGRAM)))
    boxes = {
        shape.get("bpmnElement"): [float(shape[0].get(key)) for key in ("x", "y", "width", "height")]
        for shape in root.iter("{*}BPMNShape")
    }
    assert len(boxes) == len(DIAGRAM.nodes)
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes.values(), 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y
    edges = {edge.get("bpmnElement"): edge for edge in root.iter("{*}BPMNEdge")}
    for flow in root.iter("{*}sequenceFlow"):
        for end, at in (("sourceRef", 0), ("targetRef", -1)):
            (x, y, w, h), point = boxes[flow.get(end)], edges[flow.get("id")][at]
            assert x - 3 <= float(point.get("x")) <= x + w + 3
            assert y - 3 <= float(point.get("y")) <= y + h + 3


@pytest.mark.parametrize(
    "file",
    [
        pnml(),
        pnml(source="<initialMarking><text> 1 </text></initialMarking>", after=finals({"o": 1, "i": 0})),
        pnml(after=finals({"i": 0, "o": 0})),
        pnml(arc="<name><text>1</text></name><arctype><text>normal</text></arctype>"),
        pnml("<initialMarking><value>Default,1</value></initialMarking>", "<name><value>a</value></name>"),
        pnml(transition="").replace(b'"t"', b'"a"'),
        pnml(page='<page id="h"><referencePlace id="r" ref="o"/></page>').replace(
            b'target="o"', b'target="r"'
        ),
        b"\xef\xbb\xbf" + pnml(),
        pnml().decode().encode("utf-16"),
    ],
)
def test_each_tools_way_to_write_a_net_gives_the_same_net(file):
    assert parse_model(file).source == STEP


@pytest.mark.parametrize(
    "mark",
    [
        '<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>',
        r'<toolspecific tool="ProM" version="6.4" activity="tau\n\n$invisible$"/>',
        '<toolspecific tool="StochasticPetriNet"><property key="invisible">true</property></toolspecific>',
    ],
)
def test_a_transition_marked_invisible_is_silent(mark):
    net = parse_model(pnml(transition=f"<name><text>tau split</text></name>{mark}")).source
    assert net.transitions[0].label is None


def test_each_of_several_final_markings_ends_a_case():
    net = parse_model(pnml(after=finals({"o": 1}, {"i": 1}))).source
    assert net.final == ((2, 1),)
    assert net.transitions[1:] == tuple(Transition(None, ((place, 1),), net.final) for place in (0, 1))


def test_lanes_data_and_empty_pools_leave_the_control_flow_alone():
    middle = '<laneSet/><dataObject id="d"/><textAnnotation id="n"/><subProcess id="t" name="a"/>'
    diagram = parse_model(bpmn(middle, after='<process id="q"/>')).source
    assert diagram == Diagram((Node("start"), Node("task", "a"), Node("end")), ((0, 1), (1, 2)))


def test_several_end_events_are_fine_after_a_choice_and_a_join():
    kinds = ["start", "and", "task", "task", "and", "xor", "end", "end"]
    flows = ((0, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 5), (5, 6), (5, 7))
    model = Model(Diagram(tuple(map(Node, kinds)), flows))
    assert parse_model(write_bpmn(model)) == model


def test_link_events_are_joined():
    link = '<linkEventDefinition name="on"/>'
    middle = f'<intermediateThrowEvent id="t">{link}</intermediateThrowEvent>'
    middle += f'<intermediateCatchEvent id="u">{link}</intermediateCatchEvent>'
    file = bpmn(middle).replace(b'sourceRef="t"', b'sourceRef="u"')
    assert sorted(parse_model(file).source.flows) == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b"case,activity\n", "no XML"),
        (b"<log/>", "<log>"),
        (pnml()[:-20], "cut off"),
        (b'<!DOCTYPE pnml [<!ENTITY a "b">]><pnml>&a;</pnml>', "DOCTYPE"),
        (b"<pnml><net/><net/></pnml>", "2 nets"),
        (pnml(arc="<arctype><text>reset</text></arctype>"), "'reset'"),
        (pnml(arc='<type value="inhibitor"/>'), "'inhibitor'"),
        (pnml(arc="<hlinscription/>"), "coloured"),
        (pnml(source="<capacity><value>2</value></capacity>"), "capacity"),
        (pnml(arc="<inscription><text>-1</text></inscription>"), "whole number"),
        (pnml(page='<place id="o"/>'), "id of its own"),
        (pnml(page='<arc id="z" source="i" target="o"/>'), "arc 'z'"),
        (pnml(page='<referencePlace id="r" ref="r"/>'), "refers to no node"),
        (pnml(page='<place id="k"/><arc id="z" source="t" target="k"/>'), "no final marking"),
        (pnml(page='<place id="k"/><arc id="z" source="k" target="t"/>'), "no initial marking"),
        (pnml(after=finals({"k": 1})), "'k', which is no place"),
        (bpmn('<complexGateway id="t"/>'), "complexGateway"),
        (bpmn('<task id="t"/><task id="u" name="Lost"/>'), "'Lost' lacks"),
        (bpmn('<task id="u"/>'), "sequenceFlow 'f'"),
        (bpmn(after='<process id="q"><task id="u"/></process>'), "2 pools"),
    ],
)
def test_what_has_no_exact_meaning_is_refused_by_name(file, cause):
    with pytest.raises(InputError, match=f"^mine.xml: .*{cause}"):
        parse_model(file, "mine.xml")


@pytest.mark.parametrize(
    "file",
    [
        lambda: pnml(page=" " * limits.MAX_MODEL_BYTES),
        lambda: pnml(page="<place/>" * limits.MAX_MODEL_NODES),
        lambda: pnml(page="<arc/>" * limits.MAX_MODEL_ARCS),
        lambda: pnml(page="<page>" * 200 + "</page>" * 200),
        lambda: pnml(arc=f"<inscription><text>{'9' * 5000}</text></inscription>"),
    ],
)
def test_a_model_past_a_limit_is_refused(file):
    with pytest.raises(LimitError, match="limit"):
        parse_model(file())


@settings(max_examples=300)
@given(
    st.sampled_from([write_pnml(Model(NET)), write_bpmn(Model(DIAGRAM))]), st.randoms(use_true_random=True)
)
def test_a_cut_or_altered_file_gives_a_usable_model_or_an_input_error(file, random):
    pieces = file.split(b"<bpmndi:BPMNDiagram")[0].split(random.choice([b"\n", b'"', b">"]))
    old, new = random.choice(pieces), random.choice([*pieces, b"", random.randbytes(2)])
    at = random.randrange(len(file))
    changed = random.choice(
        [file[:at], file.replace(old, new, 1), file[:at] + file[at:].replace(old, new, 1)]
    )
    with suppress(InputError):
        model = parse_model(changed)
        assert Model.from_bytes(model.to_bytes()) == model
        assert etree.fromstring(write_bpmn(model)) is not None
        assert etree.fromstring(write_pnml(model)) is not None


@pytest.mark.parametrize("source", [NET, DIAGRAM])
@pytest.mark.parametrize("notation", ["petri", "bpmn"])
def test_a_picture_needs_no_program_and_keeps_names_as_text(source, notation, monkeypatch):
    monkeypatch.setenv("PATH", "")
    svg = draw(Model(source), "svg", notation)
    assert not list(etree.fromstring(svg).iter("{*}b"))
    assert b"$x^$" in svg
    assert draw(Model(source), "png", notation).startswith(b"\x89PNG")


def test_a_tangled_net_is_laid_out_too():
    arcs = [tuple((place, 1) for place in range(n % 3, 60, 3 + n % 4)) for n in range(36)]
    model = Model(Net(60, tuple(map(Transition, map(str, range(35)), arcs, arcs[1:])), arcs[0], arcs[1]))
    positions = etree.fromstring(write_pnml(model)).iter("position")
    assert len({(position.get("x"), position.get("y")) for position in positions}) == 95


def test_a_model_too_large_for_a_picture_is_still_written():
    steps = tuple(Transition(f"a{n}", ((n, 1),), ((n + 1, 1),)) for n in range(800))
    model = Model(Net(801, steps, ((0, 1),), ((800, 1),)))
    with pytest.raises(LimitError, match="PNML or BPMN"):
        draw(model)
    assert parse_model(write_pnml(model)) == model
    assert parse_model(write_bpmn(model)).source == model.diagram


def picture_of(*labels, format):
    return draw(Model(Net(1, tuple(Transition(label, (), ()) for label in labels), (), ())), format)


def test_an_svg_has_names_of_any_script_as_centred_text():
    names = ["注文を確認", "주문 확인", "ตรวจสอบ", "आदेश जांचें", "تحقق"]
    texts = list(etree.fromstring(picture_of(*names, format="svg")).iter("{*}text"))
    assert [text.text for text in texts] == names
    assert all("middle" in text.get("style") and "sans-serif" in text.get("style") for text in texts)


def test_a_png_takes_a_letter_from_another_font_if_ours_lacks_it():
    # Of matplotlib's fonts, only STIX has these two. Without it, both would be the same box.
    assert picture_of("\U0001d49c", format="png") != picture_of("\U0001d49e", format="png")


@pytest.mark.parametrize("label", ["W" * 18, "m" * 18, "ШИРОКИЙ ЖУРНАЛ ЮГА", "Check the invoice", "注" * 18])
def test_a_box_is_as_wide_as_its_name(label):
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    # A Chinese character is as wide as a dash of one em.
    font, shown = FontProperties(family=["DejaVu Sans"], size=12), label.replace("注", "—")
    box = net_graph(Net(0, (Transition(label, (), ()),), (), ())).shapes[0]
    assert text_to_path.get_text_width_height_descent(shown, font, False)[0] < box.width
