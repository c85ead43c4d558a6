"""Small inputs, and the ways in which the service's tests read answers."""

import csv
import io
import random

TRACES = ["abcd"] * 20 + ["acbd"] * 12 + ["abbcd"] * 5 + ["aed", "xabcd", "abcbcbcbcd"]
SMALL = {
    "features": {"nusa": [1, 2], "tlv": [2, 10]},
    "miners": ["freely"],
    "metrics": ["steps", "weight"],
    "base_sample": 20,
    "replicates": 2,
    "seed": 7,
}
# It accepts `a b` and nothing else.
POOLS = b"""<definitions><process id="other"><task id="t" name="unheard"/></process><process id="Desk">
<task id="a" name="A"><standardLoopCharacteristics/></task><task id="x" name="&lt;b>x"/>
<sequenceFlow id="f" sourceRef="a" targetRef="x"/></process></definitions>"""
PNML = b"""<pnml><net id="n"><page id="g">
<place id="p0"><initialMarking><text>1</text></initialMarking></place><place id="p1"/><place id="p2"/>
<transition id="ta"><name><text>a</text></name></transition>
<transition id="tb"><name><text>b</text></name></transition>
<arc id="1" source="p0" target="ta"/><arc id="2" source="ta" target="p1"/>
<arc id="3" source="p1" target="tb"/><arc id="4" source="tb" target="p2"/></page>
<finalmarkings><marking><place idref="p2"><text>1</text></place></marking></finalmarkings></net></pnml>"""
UTILITIES = b"""miner,activities_q1,trace_len_variance,fitness
m,1,,0.25
m,,5,0.5
m,1,5,1.0
"""


def table(traces):
    text = io.StringIO()
    rows = [(case, activity) for case, trace in enumerate(traces) for activity in trace]
    csv.writer(text).writerows([("case", "activity"), *rows])
    return text.getvalue().encode()


def xes(traces):
    event = '<event><string key="concept:name" value="{}"/></event>'.format
    body = "".join(f"<trace>{''.join(map(event, trace))}</trace>" for trace in traces)
    return f"<log>{body}</log>".encode()


def random_traces(seed, n=30):
    rng = random.Random(seed)
    return [rng.choices("abcdefgh", k=rng.randint(2, 12)) for _ in range(n)]


def csv_rows(server, url, **params):
    response = server.http.get(url, params=params | {"format": "csv"})
    assert response.headers["content-type"].startswith("text/csv"), response.text
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


def refused(response, status):
    """The detail of a problem with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def values(server, study):
    """What two runs of one spec must agree on, whatever their miner is called."""
    rows = server.items(f"{study['url']}/utilities")
    return [{key: row[key] for key in row if key != "miner"} for row in rows], server.items(
        f"{study['url']}/logs"
    )


def expected(reference):
    rows = reference.page("utilities", None).items
    return [{key: row[key] for key in row if key != "miner"} for row in rows], reference.page(
        "logs", None
    ).items
