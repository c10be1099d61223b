"""What lies outside the package: globals, Node's modules and npm packages."""

import posixpath
import re

from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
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
from marketplace.core.workflows.analysis.host import access
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.layout import SANDCASTLE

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
# The analysis models these globals, so code that changes one could make it wrong.
_MODELLED = "Array Function JSON Map Object Promise Reflect RegExp Set String".split()  # noqa: SIM905

_BUILT_IN = frozenset(
    """assert async_hooks buffer bun child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls
    trace_events tty url util v8 vm wasi worker_threads zlib""".split()  # noqa: SIM905
)
# Libraries that compute, parse or print. They start nothing and write nothing.
_CONTAINED = frozenset(
    """@clack/prompts @inquirer/prompts @jest/globals @sinclair/typebox @standard-schema/spec ajv
    arktype chalk commander date-fns dayjs dedent dotenv fast-glob glob gray-matter js-yaml kleur
    lodash lodash-es minimatch minimist ms nanoid ora p-limit p-map p-queue p-retry picocolors
    picomatch semver smol-toml tsx uuid valibot vitest yaml yargs zod""".split()  # noqa: SIM905
)
_SPECIFIER = re.compile(r"((?:@[\w.-]+/)?\w[\w.-]*)(?:@[^/]*)?(?:/(.*))?", re.S)
_GLOBALS = {"process": "process", "bun": "Bun", "console": "console"}
_SAME_AS = {"fs-extra": "fs", "graceful-fs": "fs", "pathe": "path"}


def read(state: State, ref: Ref, key: str, at: Node) -> Value:
    if is_environment(ref):
        return read_env(state, key, at)
    if ref.name == "import.meta" and (value := _location(key, at.script.path)):
        return value
    if key == ANY_KEY:
        state.escape((ref,), at)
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
        return (ref,) if access.kind_of(ref) else ANYTHING
    return (Ref(ref.module, (*ref.path, key)),)


def read_env(state: State, name: str, at: Node) -> Value:
    if name != ANY_KEY and state.reached:
        state.facts.env.setdefault(name, at.place)
    if name in _HOME_FOLDERS:
        return text(f"{HOME}/{_HOME_FOLDERS[name]}")
    return text(HOME) if name in ("HOME", "USERPROFILE") else ANYTHING


def _location(key: str, path: str) -> Value:
    if key == "url":
        return text(f"file://{ROOT}/{path}")
    if key in ("filename", "path"):
        return text(f"{ROOT}/{path}")
    return text(f"{ROOT}/{posixpath.dirname(path)}") if key in ("dirname", "dir") else ()


def assign(state: State, ref: Ref, key: str, value: Value, at: Node) -> None:
    state.escape(value, at)
    root = ref.module or (*ref.path, key)[0]
    if root in (*_MODELLED, SANDCASTLE, "path", "module", "require", ANY_KEY):
        state.unresolved("a change to JavaScript's or Sandcastle's own code", at, "hook")
    elif is_environment(ref) and key == "NODE_OPTIONS":
        state.report("dynamic-code", "sets NODE_OPTIONS for later processes", at)


def import_package(state: State, specifier: str, at: Node) -> Ref | None:
    """None where a specifier names no package."""
    name = specifier.rpartition("node_modules/")[2]
    built_in = name.startswith(("node:", "bun:"))
    match = _SPECIFIER.fullmatch(re.sub(r"^(node|bun|npm|jsr):", "", name))
    if not match:
        return None
    package = match[1]
    if package in (SANDCASTLE, state.program.package_name):
        return Ref(SANDCASTLE)
    if package in _GLOBALS:
        return Ref("", (_GLOBALS[package],))
    if not built_in and package not in _BUILT_IN:
        state.facts.packages[package] = None
        if package not in _CONTAINED and not access.knows(_SAME_AS.get(package, package)):
            state.unresolved(f"what the npm package {quoted(package)} does", at)
    return Ref(_SAME_AS.get(package, package))
