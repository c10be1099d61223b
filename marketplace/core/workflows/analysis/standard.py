"""The standard functions whose results matter: paths, promises, and copies of objects."""

import posixpath
import re
from collections.abc import Callable
from itertools import islice, product

from marketplace.core.workflows.analysis import (
    data,
    folding,
    heap,
    library,
    members,
    methods,
    modules,
    reaches,
)
from marketplace.core.workflows.analysis.machine import (
    MAX_ALTERNATIVES,
    Machine,
    new_array,
    new_object,
)
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    HOLE,
    HOME,
    REQUIRE,
    ROOT,
    Arguments,
    Array,
    Object,
    Ref,
    Value,
    strings,
    text,
)

Builtin = Callable[[Machine, Arguments, Site], Value]

# These neither keep nor change what they are given.
LOOKS_ONLY = re.compile(
    r"(console|Math|Date|Number|Boolean|JSON|Buffer|Intl|path|os|fs|crypto|assert"
    r"|process\.std(out|err))(\..*)?|Array\.isArray|util\.(inspect|format)|parse(Int|Float)"
    r"|Object\.(hasOwn|is|prototype\.(hasOwnProperty|toString))"
)
# These go through every property of what they are given.
LISTS_PROPERTIES = re.compile(
    r"Object\.(keys|values|entries|getOwnProperty(Names|Descriptors))|Reflect\.ownKeys"
)
PRINTS = re.compile(r"JSON\.stringify|util\.(inspect|format)|console\.\w+|URLSearchParams")


def _same(m: Machine, arguments: Arguments, at: Site) -> Value:
    return arguments.at(0)


def _on_text(function: Callable[..., str]) -> Builtin:
    def apply(m: Machine, arguments: Arguments, at: Site) -> Value:
        options = [strings(value) or [HOLE] for value in arguments.given]
        options += [[HOLE]] if arguments.rest else []
        results = [function(*one) for one in islice(product(*options), MAX_ALTERNATIVES + 1)]
        m.burn(len(results) * len(options) + sum(map(len, results)) // 2048)
        return m.union([text(folding.bounded(result)) for result in results], at)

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


def _all(m: Machine, arguments: Arguments, at: Site) -> Value:
    items, ordered = heap.iterate(m, arguments.at(0), at)
    return (new_array(at, items, ordered=ordered),)


def _all_settled(m: Machine, arguments: Arguments, at: Site) -> Value:
    items, ordered = heap.iterate(m, arguments.at(0), at)
    outcomes = [(new_object(at, {"value": item, ANY_KEY: ANYTHING}),) for item in items]
    return (new_array(at, outcomes, ordered=ordered),)


def _any(m: Machine, arguments: Arguments, at: Site) -> Value:
    return m.union(heap.iterate(m, arguments.at(0), at)[0], at) or ANYTHING


def _array_from(m: Machine, arguments: Arguments, at: Site) -> Value:
    made = _all(m, arguments, at)
    assert isinstance(made[0], Array)
    return (
        methods.on_array(m, made[0], "map", arguments.after(1), at) if arguments.given[1:] else made
    )


def _set(m: Machine, arguments: Arguments, at: Site) -> Value:
    return (new_array(at, heap.iterate(m, arguments.at(0), at)[0], ordered=False),)


def _map(m: Machine, arguments: Arguments, at: Site) -> Value:
    pairs = heap.iterate(m, arguments.at(0), at)[0]
    keys = [m.member(pair, "0", at) for pair in pairs]
    m.lose((atom for key in keys for atom in key), at)
    made = new_array(at, [m.member(pair, "1", at) for pair in pairs], ordered=False)
    made.is_map, made.keys = True, keys
    return (made,)


def _assign(m: Machine, arguments: Arguments, at: Site) -> Value:
    # What a call has already been given, or an agent's own `env`, is not looked at again.
    if any(not isinstance(one, Object) or ANY_KEY in one.seen for one in arguments.at(0)):
        reaches.report_listing(m, arguments.after(1).atoms, at)
    for source in (*arguments.given[1:], arguments.rest):
        for key, value in heap.copied(m, source, at)[0].items():
            members.assign(m, arguments.at(0), key, value, at)
    return arguments.at(0)


def _listing(pick: Callable[[Value, Value, Site], Value]) -> Builtin:
    def apply(m: Machine, arguments: Arguments, at: Site) -> Value:
        source = arguments.at(0)
        props, sure = heap.copied(m, source, at)
        hidden = [key for key in props if HOLE in key]
        items = [pick(text(key), value, at) for key, value in props.items() if HOLE not in key]
        if hidden:
            m.lose((atom for key in hidden for atom in props[key]), at)
            items.append(pick(ANYTHING, ANYTHING, at))
        in_order = len(sure) == len(props) and not any(key.isdigit() for key in props)
        return (new_array(at, items, ordered=in_order and len(source) == 1),)

    return apply


def _from_entries(m: Machine, arguments: Arguments, at: Site) -> Value:
    made = (new_object(at),)
    for pair in heap.iterate(m, arguments.at(0), at)[0]:
        for key in members.as_keys(m.member(pair, "0", at)):
            members.assign(m, made, key, m.member(pair, "1", at), at)
    return made


def _create(m: Machine, arguments: Arguments, at: Site) -> Value:
    made = Object(at, at.node.id, inherits=arguments.at(0))
    if arguments.given[1:]:
        m.lose((made, *arguments.atoms), at)
    return (made,)


def _get_env(m: Machine, arguments: Arguments, at: Site) -> Value:
    return m.union([library.read_env(m, key, at) for key in members.as_keys(arguments.at(0))], at)


def _require(m: Machine, arguments: Arguments, at: Site) -> Value:
    return modules.require(m, arguments.at(0), at)


def _later(m: Machine, arguments: Arguments, at: Site) -> Value:
    """Its callback runs after the code around it, as every lost function is taken to."""
    m.lose(arguments.atoms, at)
    return ANYTHING


def _change_folder(m: Machine, arguments: Arguments, at: Site) -> Value:
    reaches.report_folder(m, arguments.at(0), at)
    return ANYTHING


def _user(m: Machine, arguments: Arguments, at: Site) -> Value:
    return (new_object(at, {"homedir": text(HOME), ANY_KEY: ANYTHING}),)


def _giving(value: Value) -> Builtin:
    return lambda m, arguments, at: value


def _string(m: Machine, arguments: Arguments, at: Site) -> Value:
    return folding.concatenate(m, [arguments.at(0)])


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
    **dict.fromkeys(("fs.readFile", "fs.readFileSync", "Deno.readTextFile"), data.read_file),
    "util.parseArgs": data.parse_arguments,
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
    "String": _string,
    "String.raw": _string,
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
