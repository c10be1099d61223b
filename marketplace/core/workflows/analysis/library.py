"""Globals and imported modules: reading from them, and assigning to them."""

import posixpath

from marketplace.core.workflows.analysis import host
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.program import SANDCASTLE
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    FUNCTION,
    HOME,
    PROTOTYPE,
    ROOT,
    Ref,
    Value,
    is_environment,
    text,
)

# Variables that name a folder in the user's home, and where it usually is.
_HOME_FOLDERS = {
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_GLOBAL_NAMES = ("globalThis", "global", "self", "window")
_LONGEST_PATH = 6
# The analysis works out what these do, so a change to one could make it wrong.
_TRUSTED = (
    "Object",
    "Array",
    "String",
    "Promise",
    "Function",
    "Map",
    "Set",
    "JSON",
    "Reflect",
    "RegExp",
)


def member(m: Machine, ref: Ref, key: str, at: Site) -> Value:
    if is_environment(ref):
        return read_env(m, key, at)
    if ref.name == "import.meta" and (value := _location(key, at.script.path)):
        return value
    if key == ANY_KEY:
        m.lose((ref,), at)
        return ANYTHING
    if key == "constructor":
        return (FUNCTION,)
    if key == "__proto__":
        return (PROTOTYPE,)
    if ref.name == "zx" and key in ("fs", "os", "path"):
        return (Ref(key),)
    is_module = ref.module or ref.name in ("process", "Bun")
    is_alias = is_module and key in ("default", "promises", "posix")
    if is_alias or (ref == Ref("") and key in _GLOBAL_NAMES):
        return (ref,)
    if ref.name in ("process.argv", "Bun.argv", "Deno.args", "process.platform"):
        return ANYTHING
    if len(ref.path) >= _LONGEST_PATH:
        return (ref,) if host.kind_of(ref) else ANYTHING
    return (Ref(ref.module, (*ref.path, key)),)


def read_env(m: Machine, name: str, at: Site) -> Value:
    if name != ANY_KEY and m.reached:
        m.facts.env.setdefault(name, at.place)
    if name in _HOME_FOLDERS:
        return text(f"{HOME}/{_HOME_FOLDERS[name]}")
    return text(HOME) if name in ("HOME", "USERPROFILE") else ANYTHING


def _location(key: str, path: str) -> Value:
    if key == "url":
        return text(f"file://{ROOT}/{path}")
    if key in ("filename", "path"):
        return text(f"{ROOT}/{path}")
    return text(f"{ROOT}/{posixpath.dirname(path)}") if key in ("dirname", "dir") else ()


def assign(m: Machine, ref: Ref, key: str, value: Value, at: Site) -> None:
    m.lose(value, at)
    root = ref.module or (*ref.path, key)[0]
    if root in (*_TRUSTED, SANDCASTLE, "path", "module", "require", ANY_KEY):
        m.gap("a change to JavaScript's or Sandcastle's own code", at, hides_hooks=True)
    elif is_environment(ref) and key == "NODE_OPTIONS":
        m.facts.add_access("dynamic-code", "sets NODE_OPTIONS for later processes", at.place)
