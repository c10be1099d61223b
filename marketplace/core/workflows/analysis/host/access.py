"""Library calls that act on the host, and the paths that they reach outside the repository."""

import posixpath
import re

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.facts import AccessKind
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    HOLE,
    HOME,
    ROOT,
    Arguments,
    Array,
    Atom,
    Const,
    Object,
    Ref,
    Value,
    feasible,
    objects,
    present,
    shown,
    strings,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node

UNKNOWN_PATH = "a path chosen at run time"
LOGIN = re.compile(
    r"auth(?!or)|credential|account\.json|token|secret|keychain|\.env\b|(^|/)\.(claude|codex|pi|cursor"
    r"|copilot|gemini|ssh|aws|azure|gnupg|kube|docker|netrc|npmrc)\b(?!/(skills|agents|commands))"
    r"|\.config(/(gh|gcloud|opencode|github-copilot|cursor)|/?$)|share/opencode|^~/?$",
    re.I,
)
_ABSOLUTE = re.compile(rf"[/~]|[A-Za-z]:/|{HOME}")
# Found in a home folder, and not in a repository.
_PERSONAL = re.compile(
    r"/\.(ssh|aws|azure|gnupg|kube|docker|netrc|git-credentials|config|local|codex|claude\.json"
    r"|claude/\.credentials)(/|\.|$)"
)
_STREAMS = ("/dev/stdin", "/dev/null", "/dev/tty", "/dev/fd/0", "/dev/urandom", "/dev/random")


def _all(kind: AccessKind, names: str) -> dict[str, AccessKind]:
    return dict.fromkeys(names.split(), kind)


# By module, or by the dotted name of a global. Whatever lies under a name is of its kind.
_KINDS = {
    **_all(
        "process",
        """child_process cluster execa zx shelljs simple-git cross-spawn tinyexec nano-spawn
        node-pty dax dax-sh @actions/exec dockerode open concurrently playwright playwright-core
        puppeteer puppeteer-core process.kill process.execve
        Bun.spawn Bun.spawnSync Bun.$ Bun.openInEditor Deno.run Deno.Command Deno.kill $
        test.run vitest.startVitest vitest.createVitest @inquirer/prompts.editor""",
    ),
    **_all(
        "network",
        """http https http2 net tls dgram dns undici axios got ky node-fetch ofetch ws octokit
        superagent @octokit/rest @octokit/core @octokit/graphql @linear/sdk @anthropic-ai/sdk
        @slack/web-api openai nodemailer express fetch WebSocket EventSource XMLHttpRequest
        navigator.sendBeacon Bun.fetch Bun.connect Bun.listen Bun.serve Bun.udpSocket Bun.sql
        Bun.SQL Bun.redis Bun.s3 Bun.S3Client Bun.dns Deno.connect Deno.connectTls Deno.listen
        Deno.listenTls Deno.serve Deno.resolveDns""",
    ),
    **_all(
        "filesystem",
        """fs rimraf mkdirp del sqlite better-sqlite3 Bun.write Deno v8.writeHeapSnapshot
        process.report.writeReport Bun.file.write Bun.file.writer Bun.file.delete
        Bun.file.unlink""",
    ),
    **_all(
        "dynamic-code",
        """vm worker_threads wasi inspector repl ffi module eval Function Worker WebAssembly
        process.binding process._linkedBinding process.dlopen Bun.plugin Bun.FFI Deno.dlopen
        require.extensions require.cache tsx.tsImport tsx.require lodash.template
        lodash-es.template""",
    ),
}
_HARMLESS = re.compile(
    r"(fs|Deno)(\.\w+)*?\.(read\w*|exists\w*|pathExists\w*|[lf]?stat\w*|access\w*|realpath\w*"
    r"|realPath\w*|opendir\w*|watch\w*|unwatchFile|glob\w*|createReadStream|close\w*|constants"
    r"|env|args|cwd|exit|build|stdout|stderr|stdin|test)(\.\w+)*"
    r"|module\.(createRequire|builtinModules|isBuiltin)|net\.isIP\w*|Function\.name"
    r"|zx\.(chalk|sleep|argv|echo|question|YAML|minimist)(\.\w+)*"
)
# Objects that give access to everything in `_KINDS`.
_GATEWAYS = ("", "process", "Bun", "require", "import.meta", "process.mainModule")
_FILE_VERBS = {
    "rm|unlink|remove|del|empty": "deletes",
    "mkd|ensureDir|makeTemp": "makes a folder at",
    "rename|move": "moves",
    "cp|copy": "copies",
    "l?ch[mo]": "changes the permissions of",
    "(sym)?link": "links to",
}
_TERMINAL = {Const("1", "number"), Const("2", "number")}
# Libraries whose arguments are not a command line.
_DRIVERS = ("simple-git", "shelljs", "playwright", "playwright-core", "puppeteer", "puppeteer-core")
# These give back no handle to write to, and these options do not alter what a command does.
_WAITING_CALLS = {f"child_process.{name}Sync" for name in ("exec", "execFile", "spawn")}
_HARMLESS_OPTIONS = {"encoding", "maxBuffer", "stdio", "timeout", "windowsHide"}
# These read the file or folder that their first argument names.
_READS = re.compile(
    r"(fs|Deno)\.(read(File|TextFile|[dD]ir|J[sS][oO][nN])\w*|open\w*|createReadStream|glob\w*)"
    r"|Bun\.file|process\.loadEnvFile|(fast-)?glob(\.\w+)?"
)


def knows(module: str) -> bool:
    return module in _KINDS


def kind_of(ref: Ref) -> AccessKind | None:
    if _HARMLESS.fullmatch(ref.name):
        return None
    parts = (ref.module, *ref.path) if ref.module else ref.path
    names = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((_KINDS[name] for name in names if name in _KINDS), None)


def call(state: State, ref: Ref, arguments: Arguments, at: Node) -> bool:
    """Whether the call is one of those that act on the host."""
    kind = kind_of(ref)
    if kind is None or _changes_nothing(ref, arguments):
        return False
    if kind == "process":
        details = _commands(state, ref, arguments, at)
    elif kind == "dynamic-code":
        details = [f"runs code through {_named(ref)}"]
        state.unresolved(f"the code that {_named(ref)} is given", at)
    elif kind == "filesystem":
        details = _file_changes(ref, arguments)
    else:
        addresses = _known(arguments.at(0)) or ["an address chosen at run time"]
        details = [f"{_named(ref)} to {address}" for address in addresses]
    whole = _is_plain_command(state, ref, arguments)
    for detail in details:
        state.facts.add_access(kind, detail, at.place, whole)
        if kind in ("process", "network"):
            state.flow.add_command(detail, at.place)
    return True


def report_reads(state: State, ref: Ref, arguments: Arguments, at: Node) -> None:
    if _READS.fullmatch(ref.name):
        report_read(state, arguments.at(0), at)
    elif ref.module == "dotenv":
        options = objects(arguments.at(0))
        for atom in state.member(options, "path", at):
            for path in heap.items(state, atom)[0] if isinstance(atom, Array) else [(atom,)]:
                report_read(state, path, at)


def escape(state: State, ref: Ref, at: Node) -> None:
    if kind := kind_of(ref):
        state.report(kind, f"{_named(ref)}, in ways that could not be followed", at)
    elif ref.name in _GATEWAYS or ref.path[-1:] == ("prototype",):
        state.unresolved(
            f"what is done with {_named(ref)}", at, "hook" if "prototype" in ref.path else "other"
        )


def _named(ref: Ref) -> str:
    return ref.name.replace(ANY_KEY, "…") or "globalThis"


def _changes_nothing(ref: Ref, arguments: Arguments) -> bool:
    """Printing to the terminal, or opening a file to read it."""
    if ref.module == "fs" and set(arguments.at(0)) <= _TERMINAL:
        return True
    is_open = ref.module == "fs" and ref.path[-1:] in (("open",), ("openSync",))
    return is_open and set(strings(arguments.at(1))) <= {"r"}


def _is_plain_command(state: State, ref: Ref, arguments: Arguments) -> bool:
    """One constant command that is given no input, environment or folder, now or later."""
    if ref.name not in _WAITING_CALLS or arguments.rest:
        return False
    return all(len(value) == 1 and _is_plain(state, value[0]) for value in arguments.given)


def _is_plain(state: State, atom: Atom) -> bool:
    if isinstance(atom, Array):
        words, exact = heap.items(state, atom)
        return exact and all(len(word) == 1 and _is_constant(word[0]) for word in words)
    if isinstance(atom, Object):
        options, complete = heap.keys(state, atom)
        is_own = not atom.inherits and len(options) == len(atom.props)
        return complete and is_own and set(options) <= _HARMLESS_OPTIONS
    return _is_constant(atom)


def _is_constant(atom: Atom) -> bool:
    return isinstance(atom, Const) and atom.exact and "\n" not in atom.text


def _file_changes(ref: Ref, arguments: Arguments) -> list[str]:
    name = ref.name.rpartition(".")[2]
    verb = next((verb for start, verb in _FILE_VERBS.items() if re.match(start, name)), "writes")
    takes_path = not ref.name.startswith("Bun.file.")
    sources = (_known(arguments.at(0)) if takes_path else []) or [UNKNOWN_PATH]
    if verb in ("moves", "copies"):
        target = (_known(arguments.at(1)) or [UNKNOWN_PATH])[0]
        return [f"{verb} {path} to {target}" for path in sources]
    return [f"{verb} {path}" for path in sources]


def _known(value: Value) -> list[str]:
    return [shown(one) for one in strings(feasible(value)) if one.strip(HOLE + " ")]


def _commands(state: State, ref: Ref, arguments: Arguments, at: Node) -> list[str]:
    if ref.name.endswith(".kill"):
        return ["signals a process"]
    first = arguments.at(0)
    if ref.module in _DRIVERS and ref.path[-1:] != ("exec",):
        return [f"git {ref.path[-1]}" if ref.module == "simple-git" and ref.path else _named(ref)]
    options = [one for one in first if isinstance(one, Object) and not isinstance(one, Array)]
    programs = _words(state, state.member(tuple(options), "cmd", at) if options else first)
    second = state.member(arguments.at(1), "args", at) if "Command" in ref.path else arguments.at(1)
    rests = _words(state, tuple(atom for atom in second if isinstance(atom, Array)))
    if not rests and not all(isinstance(atom, Object | Const) for atom in second):
        rests = [HOLE]
    state.spend(len(programs) * len(rests))
    commands = [f"{program} {rest}".strip() for program in programs for rest in rests or [""]]
    known = [shown(command) for command in commands if command.strip(HOLE + " ")]
    return known or [f"a command chosen at run time ({_named(ref)})"]


def _words(state: State, value: Value) -> list[str]:
    """Each command line that a string or an array of words may be."""
    lines = []
    for atom in feasible(value):
        if not isinstance(atom, Array):
            lines += strings((atom,))
            continue
        # The items are not marked as read: a later write changes only this wording.
        words = [next(filter(None, strings(feasible(item))), "") for item in atom.items[:16]]
        complete = len(words) == len(atom.items) and not heap.is_open(state, atom)
        lines.append(" ".join(words if complete else [*words, HOLE]))
    return lines


def is_outside(path: str) -> bool:
    """Whether what is known of a path puts it outside the repository."""
    path = path.removeprefix("file://").replace("\\", "/")
    if _ABSOLUTE.match(path):
        return True
    if _starts_unknown(path):
        return bool(_PERSONAL.search(path))
    return posixpath.normpath(path.replace(ROOT, ".").replace(HOLE, "_")).split("/")[0] == ".."


def may_be_outside(path: str) -> bool:
    return is_outside(path) or _starts_unknown(path)


def _starts_unknown(path: str) -> bool:
    return path.startswith(HOLE) and not f"{path}/".startswith(f"{ROOT}/")


def describe_path(path: str) -> str:
    return UNKNOWN_PATH if HOLE in path and not shown(path).strip("…/") else shown(path)


def report_read(state: State, value: Value, at: Node) -> None:
    for path in filter(is_outside, strings(present(value))):
        name = shown(path.removeprefix("file://"))
        if name not in _STREAMS:
            note = " (login files)" if LOGIN.search(name) else ""
            state.report("filesystem", f"reads {name}{note}", at)
