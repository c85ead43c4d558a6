"""Tables whose columns have types: Parquet files and DataFrames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shaining.errors import InputError
from shaining.files.options import HEAD_ROWS, Reading, ReadLimits
from shaining.files.tables.table import Batch, Table, spell
from shaining.files.unpacking import Source

_BATCH_ROWS = 262_144
_DELTA_ROWS = 4_096


def parquet_table(source: Source, limits: ReadLimits) -> Table:
    with arrow_errors():
        # pyarrow aborts the process if a damaged column's metadata is asked for, so only row groups are.
        metadata = pq.read_metadata(source.stream)
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        limits.check("max_events", sum(group.num_rows for group in groups), "events or rows")
        limits.check("max_unpacked_bytes", sum(group.total_byte_size for group in groups), "unpacked bytes")
        schema = pq.ParquetFile(source.stream, metadata=metadata).schema_arrow
        names = [field.name for field in schema if not pa.types.is_nested(field.type)]
        first = next(_record_batches(source.stream, names, HEAD_ROWS), None)
        head = [_preview(first.column(name)) for name in names] if first else []

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        done, chosen = 0, [names[at] for at in wanted]
        with arrow_errors():
            for batch in _record_batches(source.stream, chosen, _BATCH_ROWS):
                rows = np.arange(done + 1, done + len(batch) + 1, dtype=np.int32)
                yield rows, [_as_text(batch.column(name)) for name in chosen]
                done += len(batch)

    return Table.create(names, zip(*head, strict=True), batches, source.reading, limits)


def _record_batches(stream: IO[bytes], names: list[str], size: int) -> Iterator[pa.RecordBatch]:
    """As dictionaries, so that a long text that repeats in every row is held once."""
    done = 0
    try:
        for batch in pq.ParquetFile(stream, read_dictionary=names).iter_batches(size, None, names, False):
            done += len(batch)
            yield batch
    except OSError as error:
        if "Not yet implemented" not in str(error):
            raise
        # Delta-encoded text can only be read in full, so a few rows at a time.
        for batch in pq.ParquetFile(stream).iter_batches(min(size, _DELTA_ROWS), None, names, False):
            if done < len(batch):
                yield batch.slice(done)
            done = max(done - len(batch), 0)


def int96_unit(stream: IO[bytes], columns: list[str]) -> str:
    """Spark's timestamps reach past the year 2262, where a count of nanoseconds would wrap around."""
    fine, coarse = (
        pq.ParquetFile(stream, coerce_int96_timestamp_unit=unit).read(columns, use_threads=False)
        for unit in ("ns", "us")
    )
    return "ns" if fine.cast(coarse.schema, safe=False).equals(coarse) else "us"


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name counts among the columns."""
    is_named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.reset_index(allow_duplicates=True) if is_named else frame


def frame_table(frame: pd.DataFrame, limits: ReadLimits) -> Table:
    frame = with_named_index(frame)

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        yield np.arange(1, len(frame) + 1), [_as_text(_from_pandas(frame.iloc[:, at])) for at in wanted]

    head = [_preview(_from_pandas(column)) for _, column in frame.head(HEAD_ROWS).items()]
    names = [str(name) for name in frame.columns]
    return Table.create(names, zip(*head, strict=True), batches, Reading(format="dataframe"), limits)


@contextmanager
def arrow_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise InputError(
            f"The Parquet file is truncated or damaged ({str(error)[:200].strip()}). Export it again."
        ) from None


def _from_pandas(column: pd.Series) -> pa.Array:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return pa.array([None if absent else spell(cell) for cell, absent in cells], pa.large_string())
    return pa.chunked_array(pa.array(column)).combine_chunks()


def _preview(array: pa.Array) -> list[str]:
    try:
        return list(_as_text(array).to_pylist())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return [f"({array.type})"] * len(array)  # such as binary data, in a column that may never be read


def _are_exact_integers(floats: pa.Array) -> bool:
    numbers = floats.drop_null().to_numpy().astype(float)
    return bool(((np.abs(numbers) < 2**53) & (np.trunc(numbers) == numbers)).all())


def _as_text(array: pa.Array) -> pa.DictionaryArray:
    """Each distinct value is spelled once, and a null is empty text."""
    array.validate(full=True)
    coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    used = coded.indices.dictionary_encode(null_encoding="encode")
    values = coded.dictionary.take(used.dictionary)
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp(values.type.unit))  # the instant, in UTC
    elif pa.types.is_floating(values.type) and _are_exact_integers(values):
        values = values.cast(pa.int64())  # or an id of 12 digits would be spelled like a rounded one
    elif isinstance(values, pa.ExtensionArray):
        values = pa.array([spell(value) for value in values.to_pylist()])
    return pa.DictionaryArray.from_arrays(used.indices, values.cast(pa.large_string()).fill_null(""))
