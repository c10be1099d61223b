"""Data that comes and goes: JSON, the package's own files, and command-line options."""

import json
from contextlib import suppress

from marketplace.core.workflows.analysis import folding, heap, modules
from marketplace.core.workflows.analysis.machine import Machine, new_object
from marketplace.core.workflows.analysis.prompts import prompt_path
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    HOLE,
    Arguments,
    Array,
    Const,
    FileText,
    Object,
    Value,
    is_absent,
    strings,
    text,
)

_SETTINGS_BYTES = 65_536
_MAX_LEVELS = 8


def read_file(m: Machine, arguments: Arguments, at: Site) -> Value:
    m.lose(arguments.after(1).atoms, at)
    paths = (prompt_path(path.removeprefix("file://")) for path in strings(arguments.at(0)))
    own = (path for path in paths if path.endswith(".json") and path in m.program.files)
    return (*map(FileText, own), *ANYTHING)


def parsed(m: Machine, source: Value) -> Value:
    """A file may be changed before it is read, so what it holds now is only a default."""
    paths = [atom.path for atom in source if isinstance(atom, FileText)]
    loaded = (modules.load(m, path) for path in paths if _is_small_json(m, path))
    return (*(atom for value in loaded for atom in value), *ANYTHING)


def _is_small_json(m: Machine, path: str) -> bool:
    file = m.program.files[path]
    if path in m.modules or len(file.content) > _SETTINGS_BYTES:
        return path in m.modules
    m.burn(len(file.content) // 256)
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(file.text), dict | list)
    return False


def parse_arguments(m: Machine, arguments: Arguments, at: Site) -> Value:
    """Each option may be anything, and has its default."""
    options = heap.copied(m, m.member(arguments.at(0), "options", at), at)[0]
    values = {ANY_KEY: ANYTHING}
    for name, option in options.items():
        defaults = m.member(option, "default", at)
        if HOLE not in name:
            values[name] = (*ANYTHING, *(a for a in defaults if isinstance(a, Const)))
    m.lose(arguments.atoms, at)
    return (new_object(at, {"values": (Object(at, -at.node.id, values),), ANY_KEY: ANYTHING}),)


def stringified(m: Machine, arguments: Arguments, at: Site) -> Value:
    """What `JSON.stringify` makes of constants, or else nothing."""
    value, indent = arguments.at(0), strings(arguments.at(2))
    if arguments.rest or not all(map(is_absent, arguments.at(1))):
        return ()
    if indent not in ([], ["2"], ["4"]) or len(arguments.at(2)) > 1:
        return ()
    if all(isinstance(atom, Const) and atom.kind == "string" and atom.exact for atom in value):
        return m.union([_written(m, (atom,), None, at) for atom in value], at)
    return _written(m, value, int(indent[0]) if indent else None, at) if _is_plain(m, value) else ()


def _is_plain(m: Machine, value: Value, level: int = 0) -> bool:
    """A look that does not count as a read: most of what is written as JSON is no constant."""
    m.burn(1)
    match value:
        case (Const() as one,):
            return one.exact and one.text != "undefined"
        case (Array() as one,) if level < _MAX_LEVELS:
            held = one.items if one.ordered and not one.props else [()]
        case (Object() as one,) if level < _MAX_LEVELS and type(one) is Object and not one.inherits:
            # Keys that are numbers come first, whatever their place.
            held = [() if HOLE in key or key.isdigit() else v for key, v in one.props.items()]
        case _:
            return False
    return bool(held or level) and all(_is_plain(m, item, level + 1) for item in held)


def _written(m: Machine, value: Value, indent: int | None, at: Site) -> Value:
    separators = (",", ": " if indent else ":")
    try:
        data = _data(m, value, at)
    except LookupError:
        return ()
    return text(
        folding.bounded(json.dumps(data, indent=indent, separators=separators, ensure_ascii=False))
    )


def _data(m: Machine, value: Value, at: Site) -> object:
    match value:
        case (Const(content, kind),):
            m.burn(len(content) // 64)
            return content if kind == "string" else json.loads(content)
        case (Array() as array,) if (listed := heap.items(m, array))[1]:
            return [_data(m, item, at) for item in listed[0]]
        case (Object() as made,) if (keys := heap.keys(m, made))[1]:
            return {key: _data(m, heap.read(m, made, key, at), at) for key in keys[0]}
    raise LookupError  # it changes somewhere
