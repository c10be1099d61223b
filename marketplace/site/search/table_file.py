"""The table and the stock on one shelf, so that a process starts at once.

First come the rows, then the common terms, then the table's own parts, and last a header.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from io import BytesIO
from typing import BinaryIO

import numpy as np
from pyroaring import BitMap

from marketplace.site.search import shelf
from marketplace.site.search.stock import Stock, Term
from marketplace.site.search.table import Table

NAME = "table.bin"


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._shelf = shelf.Writer(file)

    def add_row(self, pk: int, row: bytes) -> None:
        """In the order of their `pk`."""
        while len(self._shelf) < pk:
            self._shelf.add(b"")
        self._shelf.add(row)

    def finish(self, table: Table, terms: Iterable[Term]) -> None:
        add = self._shelf.add
        of_stock: dict[str, dict[str, int]] = defaultdict(dict)
        for field, value, packages in terms:
            of_stock[field][value] = add(packages.serialize())
        of_table = {
            field: {value: add(packages.serialize()) for value, packages in sets.items()}
            for field, sets in table.sets.items()
        }
        arrays = []
        for array in (table.keys, table.tags):
            np.save(saved := BytesIO(), array)
            arrays.append(add(saved.getvalue()))
        header = [table.revision, table.chosen_among, table.tag_names, of_stock, of_table, arrays]
        add(json.dumps(header).encode())
        self._shelf.finish()


def read(file: BinaryIO) -> tuple[Table, Stock]:
    """The stock goes on reading the file, and closes it in the end."""
    entries = shelf.Shelf(file)
    header = json.loads(entries[len(entries) - 1])
    revision, chosen_among, tag_names, of_stock, of_table, arrays = header
    sets = {
        field: {value: BitMap.deserialize(entries[number]) for value, number in values.items()}
        for field, values in of_table.items()
    }
    keys, tags = (np.load(BytesIO(entries[number])) for number in arrays)
    return Table(revision, chosen_among, sets, keys, tags, tag_names), Stock.on(entries, of_stock)
