"""Holds the passages that one search ranks, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memories.recall.packing import Type


@dataclass(frozen=True)
class Rows:
    """Passages in no order. `terms` holds every row's, one after another, and `owners` the row of each."""

    ids: np.ndarray
    traits: np.ndarray
    terms: np.ndarray
    owners: np.ndarray

    @classmethod
    def unpack(cls, ids: np.ndarray, traits: np.ndarray, terms: np.ndarray) -> "Rows":
        return cls(ids, traits, terms, np.repeat(np.arange(len(ids), dtype=np.int32), traits["term_count"]))

    def select(self, keep: np.ndarray) -> "Rows":
        terms = self.terms[np.repeat(keep, self.traits["term_count"])]
        return Rows.unpack(self.ids[keep], self.traits[keep], terms)


class Corpus:
    """Groups rows into records, and records into threads, in the order in which they were said."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        thread, position = rows.traits["thread"], rows.traits["position"]
        self.order = np.lexsort((position.astype(np.int64) << 32 | rows.traits["piece"], thread))
        opens_thread = _changes(thread[self.order])
        opens_record = opens_thread | _changes(position[self.order])
        self.starts = np.flatnonzero(opens_record)
        self.size = len(self.starts)
        self.record_of_row = np.empty(len(self.order), np.intp)
        self.record_of_row[self.order] = np.cumsum(opens_record) - 1
        self.thread_starts = np.flatnonzero(opens_thread[self.starts])
        self.threads = np.cumsum(opens_thread[self.starts]) - 1
        self._first_rows = self.order[self.starts]
        self._traits = rows.traits.take(self._first_rows)
        self.is_message = self.trait("type") == Type.MESSAGE

    def trait(self, name: str) -> np.ndarray:
        """Reads it from each record's first passage."""
        values: np.ndarray = self._traits[name]
        return values

    def best_of_rows(self, values: np.ndarray) -> np.ndarray:
        """Returns, for each record, its rows' highest value that is not NaN."""
        best: np.ndarray = np.fmax.reduceat(values[self.order], self.starts)
        return best

    def any_row(self, name: str) -> np.ndarray:
        """Says, for each record, whether one of its passages has that trait."""
        found = np.zeros(self.size, bool)
        found[self.record_of_row[self.rows.traits[name] != 0]] = True
        return found

    def best_of_thread(self, values: np.ndarray) -> np.ndarray:
        best: np.ndarray = np.maximum.reduceat(values, self.thread_starts)[self.threads]
        return best

    def rows_of(self, record: int) -> np.ndarray:
        end = self.starts[record + 1] if record + 1 < self.size else None
        return self.order[self.starts[record] : end]

    def terms_of(self, record: int) -> np.ndarray:
        """Reads no more than its first few passages."""
        rows = self.rows_of(record)[:4].astype(np.int32)
        starts, ends = (np.searchsorted(self.rows.owners, edge) for edge in (rows, rows + 1))
        return np.concatenate([self.rows.terms[start:end] for start, end in zip(starts, ends, strict=True)])

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.record_of_row, self.rows.traits["term_count"], self.size)

    def find(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Finds every occurrence of these sorted terms: its row, and its place in `wanted`."""
        # A table of the low bits discards nearly every term at one look-up, however long the query.
        table = np.zeros(2**16, bool)
        table[wanted & 0xFFFF] = True
        near = np.flatnonzero(table.take(self._low_bits))
        places = np.searchsorted(wanted, self.rows.terms[near]) % max(len(wanted), 1)
        exact = wanted[places] == self.rows.terms[near]
        return self.rows.owners[near[exact]], places[exact]

    @cached_property
    def _low_bits(self) -> np.ndarray:
        return self.rows.terms.view("<u2")[::2].astype(np.intp)


def _changes(values: np.ndarray) -> np.ndarray:
    return np.concatenate(([True], values[1:] != values[:-1]))
