"""An error that a reading option can mend is raised with that option."""

import pytest

from shaining import InputError, read_log
from tests.service.inputs import xes

TIMED = "case,activity,time,step\n1,a,2024-01-02,1\n1,b,2024-01-01,x\n"
AMBIGUOUS = "case,activity,time\n1,a,01/02/2024\n1,b,02/01/2024\n"


@pytest.mark.parametrize(
    ("content", "options", "wrong"),
    [
        ("x,y\n1,2\n3,4\n", {}, "case_column activity_column"),
        (TIMED, {"case_column": "no"}, "case_column"),
        (TIMED, {"classifier": "no"}, "classifier"),
        (TIMED, {"case_column": "case", "activity_column": "case"}, "case_column activity_column"),
        (TIMED, {"case_column": "case", "activity_column": "activity", "time_column": "no"}, "time_column"),
        (TIMED, {"activity_column": "activity", "time_column": "activity"}, "time_column"),
        (TIMED, {"time_column": "time", "date_format": "%H:%M"}, "time_column date_format"),
        (TIMED, {"order_column": "step"}, "order_column"),
        (TIMED, {"lifecycle_column": "step"}, "lifecycle_column"),
        (TIMED, {"encoding": "no"}, "encoding"),
        (TIMED, {"separator": "no"}, "separator"),
        (TIMED, {"header_row": "no", "shet": "1"}, "header_row shet"),
        (AMBIGUOUS, {}, "date_format"),
        (xes(["ab"]).decode(), {"activity_column": "no"}, "activity_column"),
        (xes(["ab"]).decode(), {"classifier": "no"}, "classifier"),
        (xes(["ab"]).decode(), {"lifecycle_column": "no"}, "lifecycle_column"),
        ("case,activity\n1,a\n1,\n", {"activity_column": "activity"}, ""),
    ],
)
def test_the_error_names_the_options_that_are_wrong(tmp_path, content, options, wrong):
    (path := tmp_path / "log").write_text(content)
    with pytest.raises(InputError) as raised:
        read_log(path, **options)
    assert [path for path, _ in raised.value.mistakes] == [(option,) for option in wrong.split()]
