"""None for an optional argument stands for its default, as in the library."""

import shaining
from shaining.advice.request import AdviceRequest
from shaining.measuring.evaluation import EvaluationRequest
from shaining.studies.request import MasksRequest, StudyRequest
from tests.library.test_defaults import nothing
from tests.service.inputs import SMALL

QUICK = {"miners": ["freely"], "metrics": ["steps"]}


def test_jobs_that_are_started_with_none_everywhere_are_those_without(client, log):
    for call, request, arguments, given in (
        (client.start_evaluation, EvaluationRequest, [log], QUICK),
        (client.start_advice, AdviceRequest, [log], {"trials": 1}),
        (client.start_study, StudyRequest, [], {"spec": SMALL}),
        (client.explain, MasksRequest, [log], QUICK),
    ):
        # The server answers a repeated key with the first job, and only if the request is the same.
        given = given | {"idempotency_key": f"none in {call.__name__}"}
        first = call(*arguments, **nothing(call, request) | given)
        assert call(*arguments, **given).id == first.id
        first.delete()


def test_a_client_and_what_it_returns_take_none(server, log, study):
    with shaining.Client(server.url, retries=None, timeout=None) as client:
        assert (client._connection._retries, client._connection.http.timeout.read) == (4, 600)
    assert log.features(None, None) == log.features()
    assert log.start_extraction("nusa", limits=None).wait(False, None, None).features == log.features("nusa")
    assert study.method(None) == study.method()
