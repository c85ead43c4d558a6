"""A Parquet file with some of its rows, and without the categories and metadata that tell of the others."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shaining.files.metadata_copying import may_tell_of
from shaining.files.options import HEAD_ROWS, ReadLimits
from shaining.files.tables.table_copying import note_on_other_rows
from shaining.files.tables.typed import arrow_errors, int96_unit
from shaining.files.unpacking import Source
from shaining.numerics.arrays import Bools, Ints

_BATCH_ROWS = 262_144
_BATCH_BYTES = 1 << 26
# The metadata of a column that says only what type it has.
_OF_TYPES = b"ARROW:extension:", b"PARQUET:"
_PLAIN = re.compile(rb"(?!ARROW:)[\w .,:/+-]{1,200}")  # which leaves out what is encoded
_MAX_REMARKS = 50
_LISTS = {pa.ListType: pa.list_, pa.LargeListType: pa.large_list}


def copy_parquet(source: Source, rows: Ints, stay: Bools, out: IO[bytes], limits: ReadLimits) -> list[str]:
    """Write those of the `rows` that `stay`, and return notes on what else was left out."""
    with arrow_errors():
        file = pq.ParquetFile(source.stream)
        int96 = [column.path for column in file.schema if column.physical_type == "INT96"]
        file = pq.ParquetFile(source.stream, coerce_int96_timestamp_unit=int96_unit(source.stream, int96))
    kept = np.zeros(sum(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)), bool)
    kept[rows - 1] = stay
    original, dropped = file.schema_arrow, set(file.metadata.metadata or ()) - {b"ARROW:schema"}
    schema, index = pa.schema([_bare(field, dropped) for field in original]), None
    used, n_categories = _used_categories(original, _batches(file, kept, limits))
    # Without a description that can be read, pandas still reads the table.
    with suppress(LookupError, TypeError, ValueError):
        about = json.loads(original.metadata[b"pandas"])
        n_used = {original[at].name: len(categories) for at, categories in used.items()}
        for column in (c for c in about["columns"] if "num_categories" in (c.get("metadata") or {})):
            if (name := column["field_name"]) not in n_used:  # Arrow reads categories of numbers as numbers
                n_used[name] = pc.count_distinct(file.read([name])[name].filter(kept)).as_py()
            column["metadata"]["num_categories"] = n_used[name]
        schema, index = _for_pandas(schema, about, dropped)
    remarks = _harmless_metadata(file, kept, limits)
    schema, dropped = schema.with_metadata((schema.metadata or {}) | remarks), dropped - remarks.keys()
    with pq.ParquetWriter(out, schema, use_deprecated_int96_timestamps=bool(int96)) as writer:
        for numbers, batch in _batches(file, kept, limits):
            columns = [_with_only(column, used.get(at)) for at, column in enumerate(batch.columns)]
            columns += [pa.array(index.start + index.step * numbers)] if index else []
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
    notes = note_on_categories([original[at].name for at in used if len(used[at]) < n_categories[at]])
    if keys := [repr(key[:50].decode(errors="replace")) for key in sorted(dropped)[:10]]:
        notes.append(f"This metadata was left out, since it may describe removed cases: {', '.join(keys)}.")
    return notes + note_on_other_rows(len(kept) - len(rows))


def note_on_categories(columns: list[str]) -> list[str]:
    names = ", ".join(repr(name[:50]) for name in columns[:10])
    return [f"The categories that no kept row has were left out of {names}."] if columns else []


def _harmless_metadata(file: pq.ParquetFile, kept: Bools, limits: ReadLimits) -> dict[bytes, bytes]:
    """Find the file's plain remarks, such as its source, that name no cell of a removed row."""
    given = list((file.metadata.metadata or {}).items())[:_MAX_REMARKS]
    plain = {key.decode(): value.decode() for key, value in given if _PLAIN.fullmatch(key + b" " + value)}
    parts = {
        text[a:b] for text in (*plain, *plain.values()) for a, b in combinations(range(len(text) + 1), 2)
    }
    wanted, gone = pa.array(parts, pa.large_string()), set[str]()
    for _, batch in _batches(file, ~kept, limits) if plain else ():
        for column in batch.columns:
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes and lists are no plain text
                gone.update(wanted.filter(pc.is_in(wanted, column.cast(wanted.type))).to_pylist())
    return {key.encode(): text.encode() for key, text in plain.items() if not may_tell_of(key, text, gone)}


def _bare(field: pa.Field, dropped: set[bytes]) -> pa.Field:
    """The field without free metadata, where Polars lists categories. The keys are added to `dropped`."""
    kind, metadata = field.type, field.metadata or {}
    if pa.types.is_struct(kind):
        kind = pa.struct([_bare(part, dropped) for part in kind])
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_bare(kind.value_field, dropped), kind.list_size)
    elif type(kind) in _LISTS:
        kind = _LISTS[type(kind)](_bare(kind.value_field, dropped))
    stays = {key: value for key, value in metadata.items() if key.startswith(_OF_TYPES)}
    dropped |= metadata.keys() - stays.keys()
    return pa.field(field.name, kind, field.nullable, stays or None)


def _for_pandas(schema: pa.Schema, about: Any, dropped: set[bytes]) -> tuple[pa.Schema, range | None]:
    """Describe the columns as `about` does. A named RangeIndex is returned, and becomes the last column."""
    index, levels, columns = None, about["index_columns"], about["columns"]
    if levels and isinstance(levels[0], dict):
        (level,), levels = levels, []
        if (name := level["name"]) is not None:
            index = range(level["start"], level["stop"], level["step"])
            stored = "__index_level_0__" if str(name) in schema.names else str(name)
            schema, levels = schema.append(pa.field(stored, pa.int64())), [stored]
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            columns = [*columns, {"name": name, "field_name": stored, **types}]
    stays = {key: about[key] for key in ("column_indexes", "creator", "pandas_version") if key in about}
    dropped.discard(b"pandas")
    dropped |= {b"PANDAS_ATTRS"} if about.get("attributes") else set()
    described = json.dumps({"index_columns": levels, "columns": columns, **stays})
    return schema.with_metadata({"pandas": described}), index


def _batches(file: pq.ParquetFile, kept: Bools, limits: ReadLimits) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """The kept rows with their numbers from 0, in batches of a bounded size."""
    with arrow_errors():
        first = next(file.iter_batches(HEAD_ROWS, use_threads=False))
        n_rows = min(max(_BATCH_BYTES * len(first) // _cell_bytes(first), 1), _BATCH_ROWS)
        done = size = 0
        for batch in file.iter_batches(n_rows, use_threads=False):
            size += _cell_bytes(batch)
            limits.check("max_unpacked_bytes", size // 2, "unpacked bytes")
            stays = kept[done : done + len(batch)]
            yield done + np.flatnonzero(stays), _filtered(batch, stays)
            done += len(batch)


def _filtered(batch: pa.RecordBatch, kept: Bools) -> pa.RecordBatch:
    try:
        return batch.filter(kept)
    except pa.ArrowNotImplementedError:  # for views of strings, as Polars has them
        runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist()
        return pa.concat_batches([batch[:0], *(batch[start:stop] for start, stop in runs)])


def _cell_bytes(batch: pa.RecordBatch) -> int:
    """The size of a batch without the dictionaries, which each batch has whole."""
    return sum(getattr(column, "indices", column).nbytes for column in batch.columns)


def _used_categories(
    schema: pa.Schema, batches: Iterable[tuple[Ints, pa.RecordBatch]]
) -> tuple[dict[int, pa.Array], dict[int, int]]:
    """Find the categories that the rows use in each column of categories, and how many it lists at most.

    They are collected over all batches, since an ordered list must be the same in each.
    """
    used = {at: [] for at, field in enumerate(schema) if pa.types.is_dictionary(field.type)}  # type: ignore[var-annotated]
    n_listed = dict.fromkeys(used, 0)
    for _, batch in batches if used else ():
        for at, found in used.items():
            found.append(batch[at].dictionary.take(pc.unique(batch[at].indices).drop_null()))
            n_listed[at] = max(n_listed[at], len(batch[at].dictionary))
    return {at: pc.unique(pa.chunked_array(found)) for at, found in used.items()}, n_listed


def _with_only(column: pa.Array, used: pa.Array | None) -> pa.Array:
    """Return the column with the same values, and with no categories but those that are `used`."""
    if used is None:
        # Categories inside a list or a struct are listed anew from the values.
        return pa.array(column.to_pylist(), column.type) if "dictionary<" in str(column.type) else column
    categories = column.dictionary.filter(pc.is_in(column.dictionary, used))
    codes = pc.index_in(column.dictionary, categories).take(column.indices).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=column.type.ordered)
