"""The compact log: integer-coded variants with their counts."""

import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from shaining.numerics.arrays import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """The variants of an event log, in one canonical order.

    Activities are sorted by name and all occur. Variant `v` is `events[offsets[v]:offsets[v + 1]]`, and
    variants are sorted by their activity names, so two files with the same traces give the same log.
    Build one with a `from_*` method, which keeps that order.
    """

    activities: tuple[str, ...]
    events: Ints
    offsets: Ints
    counts: Ints

    @classmethod
    def from_codes(
        cls, names: Sequence[str], events: Ints, offsets: Ints, counts: Ints | None = None
    ) -> Self:
        """Make a log from traces that index the distinct `names`. Traces may repeat and come in any order."""
        used = sorted(np.flatnonzero(np.bincount(events, minlength=1)).tolist(), key=names.__getitem__)
        # Big-endian codes compare as bytes in the order of the names.
        rank = np.zeros(len(names), ">u4")
        rank[used] = np.arange(len(used))
        coded = rank[events].tobytes()
        weights = [1] * (len(offsets) - 1) if counts is None else counts.tolist()
        tally: Counter[bytes] = Counter()
        for (start, stop), weight in zip(pairwise(offsets.tolist()), weights, strict=True):
            tally[coded[4 * start : 4 * stop]] += weight
        variants = sorted(tally)
        return cls(
            tuple(names[code] for code in used),
            np.frombuffer(b"".join(variants), ">u4").astype(np.int32),
            np.cumsum([0, *(len(variant) // 4 for variant in variants)], dtype=np.int64),
            np.array([tally[variant] for variant in variants], np.int64),
        )

    @classmethod
    def from_variants(cls, variants: Iterable[tuple[Sequence[str], int]]) -> Self:
        """Make a log from pairs of an activity sequence and how often it occurs."""
        codes: dict[str, int] = {}
        events: list[int] = []
        offsets, counts = [0], []
        for trace, count in variants:
            events.extend(codes.setdefault(activity, len(codes)) for activity in trace)
            offsets.append(len(events))
            counts.append(count)
        return cls.from_codes(list(codes), np.array(events, np.int32), np.array(offsets), np.array(counts))

    @classmethod
    def from_traces(cls, traces: Iterable[Sequence[str]]) -> Self:
        return cls.from_variants(Counter(map(tuple, traces)).items())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        header, _, body = zlib.decompress(stored).partition(b"\n")
        activities, lengths, counts = json.loads(header)
        events = np.frombuffer(body, "<i4").astype(np.int32)
        return cls(tuple(activities), events, np.cumsum([0, *lengths]), np.array(counts, np.int64))

    def to_bytes(self) -> bytes:
        """The stored form: a JSON line of names, variant lengths and counts, then the codes, deflated."""
        return zlib.compress(self._serialised())

    def _serialised(self) -> bytes:
        header = json.dumps([self.activities, self.lengths.tolist(), self.counts.tolist()])
        return header.encode() + b"\n" + self.events.astype("<i4").tobytes()

    @cached_property
    def id(self) -> str:
        """A digest of the content: equal logs have equal ids."""
        return hashlib.sha256(self._serialised()).hexdigest()[:24]

    @property
    def lengths(self) -> Ints:
        """The length of each variant."""
        return np.diff(self.offsets)

    @property
    def n_cases(self) -> int:
        return int(self.counts.sum())

    @property
    def n_events(self) -> int:
        return int(self.lengths @ self.counts)

    @property
    def n_variants(self) -> int:
        return len(self.counts)

    def variants(self) -> list[tuple[tuple[str, ...], int]]:
        """List each activity sequence with its count, in the canonical order."""
        names = np.array(self.activities, object)[self.events].tolist()
        bounds = pairwise(self.offsets.tolist())
        return [(tuple(names[a:b]), n) for (a, b), n in zip(bounds, self.counts.tolist(), strict=True)]

    def variant_numbers(self, events: Ints, offsets: Ints) -> Ints:
        """Find the variant of each of these traces, which are coded as this log's and all occur in it."""
        known, coded = self.events.astype(np.int32).tobytes(), events.astype(np.int32).tobytes()
        numbers = {known[4 * a : 4 * b]: at for at, (a, b) in enumerate(pairwise(self.offsets.tolist()))}
        return np.array([numbers[coded[4 * a : 4 * b]] for a, b in pairwise(offsets.tolist())], np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Log({self.n_cases} cases, {self.n_variants} variants, {len(self.activities)} activities)"


def tally(codes: Ints, offsets: Ints, counts: Ints, n_codes: int) -> tuple[list[int], list[int]]:
    """Count each code over all cases of these variants, and count the cases that have it."""
    variant_of = np.repeat(np.arange(len(counts)), np.diff(offsets))
    pairs, repeats = np.unique(variant_of * n_codes + codes, return_counts=True)
    (variants, found), totals = np.divmod(pairs, n_codes or 1), np.zeros((n_codes, 2), np.int64)
    np.add.at(totals, found, np.column_stack([repeats * counts[variants], counts[variants]]))
    return totals[:, 0].tolist(), totals[:, 1].tolist()
