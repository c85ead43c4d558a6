"""Tables whose columns have types: Parquet files and DataFrames."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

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
_PERIOD = type(pa.array(pd.array([], "period[D]")).type)  # Arrow knows periods once it has converted some


def parquet_table(source: Source, limits: ReadLimits) -> Table:
    with arrow_errors():
        # pyarrow aborts the process if a damaged column's metadata is asked for, so only row groups are.
        metadata = pq.read_metadata(source.stream)
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        limits.check("max_events", sum(group.num_rows for group in groups), "events or rows")
        limits.check("max_unpacked_bytes", sum(group.total_byte_size for group in groups), "unpacked bytes")
        file = pq.ParquetFile(source.stream, metadata=metadata)
        names = [f.name for f in file.schema_arrow if not getattr(f.type, "storage_type", f.type).num_fields]
        unit = int96_unit(source.stream, [c.path for c in file.schema if c.physical_type == "INT96"])
        opened = partial(pq.ParquetFile, source.stream, coerce_int96_timestamp_unit=unit)
        first = next(_record_batches(opened, names, HEAD_ROWS), None)
        head = [_preview(first.column(name)) for name in names] if first else []

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        done, chosen = 0, [names[at] for at in wanted]
        with arrow_errors():
            for batch in _record_batches(opened, chosen, _BATCH_ROWS):
                rows = np.arange(done + 1, done + len(batch) + 1, dtype=np.int32)
                yield rows, [_as_text(batch.column(name)) for name in chosen]
                done += len(batch)

    return Table(names, zip(*head, strict=True), batches, source.reading, limits)


def _record_batches(opened: Callable[..., Any], names: list[str], size: int) -> Iterator[pa.RecordBatch]:
    """Read columns as dictionaries, so that a long text that repeats in every row is held once."""
    done = 0
    try:
        for batch in opened(read_dictionary=names).iter_batches(size, None, names, False):
            done += len(batch)
            yield batch
    except OSError as error:
        if "Not yet implemented" not in str(error):
            raise
        # Delta-encoded text can only be read in full, so a few rows at a time.
        for batch in opened().iter_batches(min(size, _DELTA_ROWS), None, names, False):
            if done < len(batch):
                yield batch.slice(done)
            done = max(done - len(batch), 0)


def int96_unit(stream: IO[bytes], columns: list[str]) -> str:
    """Choose the finest unit that holds Spark's timestamps. Nanoseconds wrap around after the year 2262."""
    fine, coarse = (
        pq.ParquetFile(stream, coerce_int96_timestamp_unit=unit).read(columns, use_threads=False)
        for unit in ("ns", "us")
    )
    return "ns" if fine.cast(coarse.schema, safe=False).equals(coarse) else "us"


def as_pandas(source: Any) -> Any:
    """Turn a table with the Arrow interface, as Polars and DuckDB have them, into a DataFrame."""
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return source.to_pylist()
    is_column = len(getattr(source, "shape", ())) == 1
    if is_column or isinstance(source, pd.DataFrame) or not hasattr(source, "__arrow_c_stream__"):
        return source
    table = pa.table(source)
    # Arrow cannot convert the views of strings in Polars's lists and categories. A float would round an id.
    columns = [
        c.to_pylist() if re.search("<.*_view", str(c.type)) else c.to_pandas(integer_object_nulls=True)
        for c in table.columns
    ]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(table.column_names, axis=1)


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a frame's index into columns if it has a name, or holds dates."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    dated = "datetime64", "datetime", "date", "period"
    counts = any(one.inferred_type in dated if one.name is None else one.name not in frame for one in levels)
    return frame.reset_index(allow_duplicates=True) if counts else frame


def frame_table(frame: pd.DataFrame, limits: ReadLimits) -> Table:
    frame = with_named_index(frame)

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        yield np.arange(1, len(frame) + 1), [_as_text(_from_pandas(frame.iloc[:, at])) for at in wanted]

    head = [_preview(_from_pandas(column)) for _, column in frame.head(HEAD_ROWS).items()]
    names = [str(name) for name in frame.columns]
    return Table(names, zip(*head, strict=True), batches, Reading(format="dataframe"), limits)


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
        return [f"({array.type})"] * len(array)  # such as lists, in a column that may never be read


def _as_text(array: pa.Array) -> pa.DictionaryArray:
    """Turn an array into text, spelling each distinct value once. A null becomes empty text."""
    array.validate(full=True)
    if isinstance(array.type, _PERIOD):
        unit = "ns" if array.type.freq == "ns" else "us"  # nanoseconds would end in the year 2262
        array = pa.array(array.to_pandas().array.asfreq(unit, "start").asi8.view(f"datetime64[{unit}]"))
    elif isinstance(array, pa.ExtensionArray):  # such as UUIDs
        array = pa.array(map(spell, array.to_pylist()), pa.large_string())
    coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    used = coded.indices.dictionary_encode(null_encoding="encode")
    values = coded.dictionary.take(used.dictionary)
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp(values.type.unit))  # the instant, in UTC
    elif pa.types.is_floating(values.type):
        # An id of 12 digits would be spelled like a rounded one. The second cast fails if digits are lost.
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64()).cast(pa.float64()).cast(pa.int64())
    elif "binary" in str(values.type):
        values = pa.array(map(spell, values.to_pylist()), pa.large_string())
    return pa.DictionaryArray.from_arrays(used.indices, values.cast(pa.large_string()).fill_null(""))
