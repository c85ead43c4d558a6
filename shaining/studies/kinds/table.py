"""A study that was measured elsewhere. No request makes one: `studies.importing` reads it from a table."""

from collections.abc import Iterator

from shaining.specs.kinds import TableSpec
from shaining.specs.sample import Sample
from shaining.studies.kinds.base import Kind
from shaining.studies.kinds.words import Words, counted


class TableKind(Kind[TableSpec]):
    spec_type = TableSpec
    words = Words("Imported table")

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        yield f"The utilities were measured elsewhere, and imported as {counted(len(sample.logs), 'row')}."
