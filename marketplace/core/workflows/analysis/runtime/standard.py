"""Models of the standard functions whose results matter: JSON, paths, promises and objects."""

import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, product

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import (
    MAX_ALTERNATIVES,
    State,
    new_array,
    new_object,
)
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    ANYTHING,
    HOLE,
    HOME,
    REQUIRE,
    ROOT,
    Arguments,
    Array,
    Const,
    FileText,
    Object,
    Ref,
    Value,
    is_absent,
    strings,
    text,
)
from marketplace.core.workflows.analysis.host import environment
from marketplace.core.workflows.analysis.javascript import (
    array_methods,
    folding,
    modules,
    variables,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.analysis.runtime import dispatch, externals
from marketplace.core.workflows.analysis.sandcastle import effects
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path

_SETTINGS_BYTES = 65_536
_MAX_LEVELS = 8

Builtin = Callable[[State, Arguments, Node], Value]

# Functions that neither keep nor change their arguments.
NON_ESCAPING = re.compile(
    r"(console|Math|Date|Number|Boolean|JSON|Buffer|Intl|path|os|fs|crypto|assert"
    r"|process\.std(out|err))(\..*)?|Array\.isArray|util\.(inspect|format)|parse(Int|Float)"
    r"|Object\.(hasOwn|is|prototype\.(hasOwnProperty|toString))"
)
# These go through every property of what they are given.
LISTS_PROPERTIES = re.compile(
    r"Object\.(keys|values|entries|getOwnProperty(Names|Descriptors))|Reflect\.ownKeys"
)
PRINTS = re.compile(r"JSON\.stringify|util\.(inspect|format)|console\.\w+|URLSearchParams")


def _read_file(state: State, arguments: Arguments, at: Node) -> Value:
    state.escape(arguments.after(1).atoms, at)
    paths = (prompt_path(path.removeprefix("file://")) for path in strings(arguments.at(0)))
    own = (path for path in paths if path.endswith(".json") and path in state.program.files)
    return (*map(FileText, own), *ANYTHING)


def json_parse(state: State, source: Value) -> Value:
    """`JSON.parse`. A package's file may be edited, so its content is only one possible value."""
    paths = [atom.path for atom in source if isinstance(atom, FileText)]
    loaded = (modules.load(state, path) for path in paths if _is_small_json(state, path))
    return (*(atom for value in loaded for atom in value), *ANYTHING)


def _is_small_json(state: State, path: str) -> bool:
    file = state.program.files[path]
    if path in state.modules or len(file.content) > _SETTINGS_BYTES:
        return path in state.modules
    state.spend(len(file.content) // 256)
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(file.text), dict | list)
    return False


def _parse_args(state: State, arguments: Arguments, at: Node) -> Value:
    """`util.parseArgs`: each option is unknown, or its default."""
    options = heap.copied(state, state.member(arguments.at(0), "options", at), at)[0]
    values = {ANY_KEY: ANYTHING}
    for name, option in options.items():
        defaults = state.member(option, "default", at)
        if HOLE not in name:
            values[name] = (*ANYTHING, *(a for a in defaults if isinstance(a, Const)))
    state.escape(arguments.atoms, at)
    return (new_object(at, {"values": (Object(at, -id(at), values),), ANY_KEY: ANYTHING}),)


def json_stringify(state: State, arguments: Arguments, at: Node) -> Value:
    """What `JSON.stringify` makes of constants, or else nothing."""
    value, indent = arguments.at(0), strings(arguments.at(2))
    if arguments.rest or not all(map(is_absent, arguments.at(1))):
        return ()
    if indent not in ([], ["2"], ["4"]) or len(arguments.at(2)) > 1:
        return ()
    if all(isinstance(atom, Const) and atom.kind == "string" and atom.exact for atom in value):
        return state.union([_written(state, (atom,), None, at) for atom in value], at)
    return (
        _written(state, value, int(indent[0]) if indent else None, at)
        if _is_plain(state, value)
        else ()
    )


def _is_plain(state: State, value: Value, level: int = 0) -> bool:
    """Whether a value is constant JSON. It marks no slot as read, so it causes no widening."""
    state.spend(1)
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
    return bool(held or level) and all(_is_plain(state, item, level + 1) for item in held)


def _written(state: State, value: Value, indent: int | None, at: Node) -> Value:
    separators = (",", ": " if indent else ":")
    try:
        data = _data(state, value, at)
    except LookupError:
        return ()
    return text(
        folding.bounded(json.dumps(data, indent=indent, separators=separators, ensure_ascii=False))
    )


def _data(state: State, value: Value, at: Node) -> object:
    match value:
        case (Const(content, kind),):
            state.spend(len(content) // 64)
            return content if kind == "string" else json.loads(content)
        case (Array() as array,) if (listed := heap.items(state, array))[1]:
            return [_data(state, item, at) for item in listed[0]]
        case (Object() as made,) if (keys := heap.keys(state, made))[1]:
            return {key: _data(state, heap.read(state, made, key, at), at) for key in keys[0]}
    raise LookupError  # it changes somewhere


def _same(state: State, arguments: Arguments, at: Node) -> Value:
    return arguments.at(0)


def _on_text(function: Callable[..., str]) -> Builtin:
    def apply(state: State, arguments: Arguments, at: Node) -> Value:
        options = [strings(value) or [HOLE] for value in arguments.given]
        options += [[HOLE]] if arguments.rest else []
        results = [function(*one) for one in islice(product(*options), MAX_ALTERNATIVES + 1)]
        state.spend(len(results) * len(options) + sum(map(len, results)) // 2048)
        return state.union([text(folding.bounded(result)) for result in results], at)

    return apply


def _join(*parts: str) -> str:
    path = "/".join(filter(None, parts))
    # What lies above a folder that is not known is not known either.
    first, *rest = path.split("/")
    if HOLE in first and rest:
        return posixpath.join(first, tail) if (tail := _tidy(rest)) != "." else first
    return _tidy([path])


def _join_as_written(*parts: str) -> str:
    return _as_folder(_join(*parts)) if "".join(parts).endswith("/") else _join(*parts)


def _as_folder(path: str) -> str:
    return path.removesuffix("/") + "/"


def _tidy(parts: list[str]) -> str:
    path = "/".join(parts)
    return path if HOLE in path else posixpath.normpath(path.lstrip("/") if parts[1:] else path)


def _resolve(*parts: str) -> str:
    anchors = [index for index, one in enumerate(parts) if one.startswith(("/", HOLE))]
    return _join(*parts[anchors[-1] :]) if anchors else _join(ROOT, *parts)


def _dirname(path: str = HOLE, *_: str) -> str:
    path = path.rstrip("/") or path
    if path in (ROOT, HOME) or path.endswith("/.."):
        return f"{path}/.."
    return HOLE if HOLE in posixpath.basename(path) else posixpath.dirname(path) or "."


def _url(address: str = HOLE, base: str = "", *_: str) -> str:
    if base.startswith("file://") and ":" not in address:
        path = _resolve(_dirname(base.removeprefix("file://") + "_" * base.endswith("/")), address)
        is_folder = posixpath.basename(address) in ("", ".", "..") and address != ""
        return "file://" + (_as_folder(path) if is_folder else path)
    return address + HOLE  # a URL is an object, and can be changed


def _all(state: State, arguments: Arguments, at: Node) -> Value:
    items, ordered = heap.iterate(state, arguments.at(0), at)
    return (new_array(at, items, ordered=ordered),)


def _all_settled(state: State, arguments: Arguments, at: Node) -> Value:
    items, ordered = heap.iterate(state, arguments.at(0), at)
    outcomes = [(new_object(at, {"value": item, ANY_KEY: ANYTHING}),) for item in items]
    return (new_array(at, outcomes, ordered=ordered),)


def _any(state: State, arguments: Arguments, at: Node) -> Value:
    return state.union(heap.iterate(state, arguments.at(0), at)[0], at) or ANYTHING


def _array_from(state: State, arguments: Arguments, at: Node) -> Value:
    made = _all(state, arguments, at)
    assert isinstance(made[0], Array)
    return (
        array_methods.on_array(state, made[0], "map", arguments.after(1), at)
        if arguments.given[1:]
        else made
    )


def _set(state: State, arguments: Arguments, at: Node) -> Value:
    return (new_array(at, heap.iterate(state, arguments.at(0), at)[0], ordered=False),)


def _map(state: State, arguments: Arguments, at: Node) -> Value:
    pairs = heap.iterate(state, arguments.at(0), at)[0]
    keys = [state.member(pair, "0", at) for pair in pairs]
    state.escape((atom for key in keys for atom in key), at)
    made = new_array(at, [state.member(pair, "1", at) for pair in pairs], ordered=False)
    made.is_map, made.keys = True, keys
    return (made,)


def _assign(state: State, arguments: Arguments, at: Node) -> Value:
    # What a call has already been given, or an agent's own `env`, is not looked at again.
    if any(not isinstance(one, Object) or ANY_KEY in one.keys_read for one in arguments.at(0)):
        environment.report_listing(state, arguments.after(1).atoms, at)
    for source in (*arguments.given[1:], arguments.rest):
        for key, value in heap.copied(state, source, at)[0].items():
            dispatch.assign(state, arguments.at(0), key, value, at)
    return arguments.at(0)


def _listing(pick: Callable[[Value, Value, Node], Value]) -> Builtin:
    def apply(state: State, arguments: Arguments, at: Node) -> Value:
        source = arguments.at(0)
        props, sure = heap.copied(state, source, at)
        hidden = [key for key in props if HOLE in key]
        items = [pick(text(key), value, at) for key, value in props.items() if HOLE not in key]
        if hidden:
            state.escape((atom for key in hidden for atom in props[key]), at)
            items.append(pick(ANYTHING, ANYTHING, at))
        in_order = len(sure) == len(props) and not any(key.isdigit() for key in props)
        return (new_array(at, items, ordered=in_order and len(source) == 1),)

    return apply


def _from_entries(state: State, arguments: Arguments, at: Node) -> Value:
    made = (new_object(at),)
    for pair in heap.iterate(state, arguments.at(0), at)[0]:
        for key in variables.as_keys(state.member(pair, "0", at)):
            dispatch.assign(state, made, key, state.member(pair, "1", at), at)
    return made


def _create(state: State, arguments: Arguments, at: Node) -> Value:
    made = Object(at, id(at), inherits=arguments.at(0))
    if arguments.given[1:]:
        state.escape((made, *arguments.atoms), at)
    return (made,)


def _get_env(state: State, arguments: Arguments, at: Node) -> Value:
    return state.union(
        [externals.read_env(state, key, at) for key in variables.as_keys(arguments.at(0))], at
    )


def _require(state: State, arguments: Arguments, at: Node) -> Value:
    return modules.require(state, arguments.at(0), at)


def _later(state: State, arguments: Arguments, at: Node) -> Value:
    """Timers and listeners. The callback escapes, so it is evaluated after the code around it."""
    state.escape(arguments.atoms, at)
    return ANYTHING


def _change_folder(state: State, arguments: Arguments, at: Node) -> Value:
    effects.report_folder(state, arguments.at(0), at)
    return ANYTHING


def _user(state: State, arguments: Arguments, at: Node) -> Value:
    return (new_object(at, {"homedir": text(HOME), ANY_KEY: ANYTHING}),)


def _giving(value: Value) -> Builtin:
    return lambda state, arguments, at: value


def _to_string(state: State, arguments: Arguments, at: Node) -> Value:
    return folding.concatenate(state, [arguments.at(0)])


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(
        ("Object.freeze", "Object.seal", "Promise.resolve", "structuredClone", "util.promisify"),
        _same,
    ),
    **dict.fromkeys(
        (
            *("require", "process.getBuiltinModule", "process.mainModule.require"),
            *("import.meta.require", "require.main.require"),
        ),
        _require,
    ),
    **dict.fromkeys(("setTimeout", "setInterval", "process.on", "process.once"), _later),
    **dict.fromkeys(("fs.readFile", "fs.readFileSync", "Deno.readTextFile"), _read_file),
    "util.parseArgs": _parse_args,
    "module.createRequire": _giving((REQUIRE,)),
    "process.chdir": _change_folder,
    "process.cwd": _giving(text(ROOT)),
    "os.homedir": _giving(text(HOME)),
    "os.userInfo": _user,
    "Deno.env.toObject": _giving((Ref("", ("process", "env")),)),
    "Bun.file": _giving((Ref("", ("Bun", "file")),)),
    "Deno.env.get": _get_env,
    "path.join": _on_text(_join_as_written),
    "path.normalize": _on_text(_join_as_written),
    "path.resolve": _on_text(_resolve),
    "path.dirname": _on_text(_dirname),
    "url.fileURLToPath": _on_text(lambda url=HOLE, *_: url.removeprefix("file://")),
    "url.pathToFileURL": _on_text(lambda path=HOLE, *_: "file://" + _resolve(path)),
    "URL": _on_text(_url),
    "String": _to_string,
    "String.raw": _to_string,
    "Promise.all": _all,
    "Promise.allSettled": _all_settled,
    "Promise.race": _any,
    "Promise.any": _any,
    "Array.from": _array_from,
    "Set": _set,
    "Map": _map,
    "Object.assign": _assign,
    "Object.create": _create,
    "Object.keys": _listing(lambda key, value, at: key),
    "Object.values": _listing(lambda key, value, at: value),
    "Object.entries": _listing(lambda key, value, at: (new_array(at, (key, value)),)),
    "Object.fromEntries": _from_entries,
}
