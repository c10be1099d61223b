"""Writing documents with tantivy. It needs no Django, so that a child process can do it."""

from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from tantivy import Document, Index

from marketplace.core.base.limits import MIB
from marketplace.core.base.processes import Child
from marketplace.site.search import schema, words
from marketplace.site.search.duplicates import Families

_HEAP_BYTES, _CHILD_HEAP_BYTES = 32 * MIB, 768 * MIB
_CHILD_BYTES, _CHILD_SECONDS = 8 * 1024 * MIB, 3_600
_BATCH = 50


def write(index: Index, documents: Iterable[schema.Document], revision: int) -> None:
    """Each document replaces any other with its id."""
    writer = _Writer(index, _HEAP_BYTES)
    try:
        writer.add(documents, revision)
        writer.commit()
    finally:
        writer.close()


def write_in_child(folder: Path, documents: Iterable[schema.Document], revision: int) -> None:
    """For many documents: a large heap gives few segments, which are quicker to search."""
    documents = iter(documents)
    with Child(_CHILD_BYTES) as child:
        while batch := list(islice(documents, _BATCH)):
            child.call(_add_in_child, folder, batch, revision, seconds=_CHILD_SECONDS)
        child.call(_finish_in_child, folder, seconds=_CHILD_SECONDS)


class _Writer:
    def __init__(self, index: Index, heap_bytes: int) -> None:
        self._families = Families(words.configured(index).searcher())
        self._writer = index.writer(heap_bytes, num_threads=1)

    def add(self, documents: Iterable[schema.Document], revision: int) -> None:
        for given in documents:
            document = dict.fromkeys(schema.COLUMNS, 0) | given | {"written": revision}
            if "signature" in document:
                document["family"] = self._families.join(document)
            self._writer.delete_documents_by_term("id", document["id"])
            self._writer.add_document(Document.from_dict(document, schema.SCHEMA))

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        self._writer.wait_merging_threads()  # which also releases tantivy's lock


@cache
def _child_writer(folder: Path) -> _Writer:
    return _Writer(Index.open(str(folder)), _CHILD_HEAP_BYTES)


def _add_in_child(folder: Path, documents: list[schema.Document], revision: int) -> None:
    _child_writer(folder).add(documents, revision)


def _finish_in_child(folder: Path) -> None:
    _child_writer(folder).commit()
    _child_writer(folder).close()
