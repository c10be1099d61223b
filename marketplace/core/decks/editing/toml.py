"""tomlkit keeps a file's layout. It only needs telling where a new key belongs."""

import tomlkit
from tomlkit.items import Table

from marketplace.core.decks.names import spelling_in


def edit(file: str, text: str, table: str, key: str, value: str | None) -> str:
    text = text if text.endswith("\n") or not text else f"{text}\n"
    document = tomlkit.parse(text)
    if table not in document:
        gap = "\n" if text.strip() and not text.endswith("\n\n") else ""
        return text + gap + tomlkit.dumps({table: {spelling_in((), key): value}})
    held = document[table]
    key = spelling_in(held, key)
    # Each dotted key is a part of the table, and tomlkit would add a new key to the first part.
    last = [part for name, part in document.body if name and name.key == table][-1]
    if value is None:
        del held[key]
    elif key in held or not isinstance(last, Table):
        held[key] = value
    else:
        _append(last, key, value)
    return tomlkit.dumps(document)


def _append(table: Table, key: str, value: str) -> None:
    """Comments after a table's last key introduce the next table, so they stay below."""
    body, trailing = table.value.body, []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[key] = value
    body.extend(reversed(trailing))
