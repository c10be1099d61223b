"""tomlkit keeps a file's layout. It only needs telling where a new key belongs."""

import tomlkit
from tomlkit.items import Table

from marketplace.core.decks.editing.spelling import spelling_in


def edit(file: str, text: str, table: str, key: str, value: str | None) -> str:
    text = text if text.endswith("\n") or not text else f"{text}\n"
    document = tomlkit.parse(text)
    if table not in document:
        gap = "\n" if text.strip() and not text.endswith("\n\n") else ""
        return text + gap + tomlkit.dumps({table: {spelling_in((), key): value}})
    held = document[table]
    key = spelling_in(held, key)
    if value is None:
        del held[key]
    elif key in held or not isinstance(held, Table):
        held[key] = value
    else:
        _append(held, key, value)
    return tomlkit.dumps(document)


def _append(table: Table, key: str, value: str) -> None:
    """Comments after a table's last key introduce the next table, so they stay below."""
    body, trailing = table.value.body, []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[key] = value
    body.extend(reversed(trailing))
