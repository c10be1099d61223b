"""Which calls outside the package act on the installer's machine, and what to say of each."""

import re

from marketplace.core.workflows.analysis import heap, paths
from marketplace.core.workflows.analysis.facts import AccessKind
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.paths import UNKNOWN_PATH
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    HOLE,
    Arguments,
    Array,
    Atom,
    Const,
    Object,
    Ref,
    Value,
    likely,
    shown,
    strings,
)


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
# Through these, any of the above can be had.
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
# Their arguments are no command line.
_DRIVERS = ("simple-git", "shelljs", "playwright", "playwright-core", "puppeteer", "puppeteer-core")
# These give back no handle to write to, and these options do not alter what a command does.
_WAITING_CALLS = {f"child_process.{name}Sync" for name in ("exec", "execFile", "spawn")}
_IDLE_OPTIONS = {"encoding", "maxBuffer", "stdio", "timeout", "windowsHide"}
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


def call(m: Machine, ref: Ref, arguments: Arguments, at: Site) -> bool:
    """Whether the call is one of those that act on the host."""
    kind = kind_of(ref)
    if kind is None or _changes_nothing(ref, arguments):
        return False
    if kind == "process":
        details = _commands(m, ref, arguments, at)
    elif kind == "dynamic-code":
        details = [f"runs code through {_named(ref)}"]
        m.gap(f"the code that {_named(ref)} is given", at)
    elif kind == "filesystem":
        details = _file_changes(ref, arguments)
    else:
        addresses = _known(arguments.at(0)) or ["an address chosen at run time"]
        details = [f"{_named(ref)} to {address}" for address in addresses]
    whole = _is_plain_command(m, ref, arguments)
    for detail in details:
        m.facts.add_access(kind, detail, at.place, whole)
    return True


def report_reads(m: Machine, ref: Ref, arguments: Arguments, at: Site) -> None:
    if _READS.fullmatch(ref.name):
        paths.report_read(m, arguments.at(0), at)
    elif ref.module == "dotenv":
        options = tuple(atom for atom in arguments.at(0) if isinstance(atom, Object))
        for atom in m.member(options, "path", at):
            for path in heap.items(m, atom)[0] if isinstance(atom, Array) else [(atom,)]:
                paths.report_read(m, path, at)


def lose(m: Machine, ref: Ref, at: Site) -> None:
    if kind := kind_of(ref):
        m.facts.add_access(kind, f"{_named(ref)}, in ways that could not be followed", at.place)
    elif ref.name in _GATEWAYS or ref.path[-1:] == ("prototype",):
        m.gap(f"what is done with {_named(ref)}", at, hides_hooks="prototype" in ref.path)


def _named(ref: Ref) -> str:
    return ref.name.replace(ANY_KEY, "…") or "globalThis"


def _changes_nothing(ref: Ref, arguments: Arguments) -> bool:
    """Printing to the terminal, or opening a file to read it."""
    if ref.module == "fs" and set(arguments.at(0)) <= _TERMINAL:
        return True
    is_open = ref.module == "fs" and ref.path[-1:] in (("open",), ("openSync",))
    return is_open and set(strings(arguments.at(1))) <= {"r"}


def _is_plain_command(m: Machine, ref: Ref, arguments: Arguments) -> bool:
    """One constant command that is given no input, environment or folder, now or later."""
    if ref.name not in _WAITING_CALLS or arguments.rest:
        return False
    return all(len(value) == 1 and _is_plain(m, value[0]) for value in arguments.given)


def _is_plain(m: Machine, atom: Atom) -> bool:
    if isinstance(atom, Array):
        words, exact = heap.items(m, atom)
        return exact and all(len(word) == 1 and _is_constant(word[0]) for word in words)
    if isinstance(atom, Object):
        options, complete = heap.keys(m, atom)
        is_own = not atom.inherits and len(options) == len(atom.props)
        return complete and is_own and set(options) <= _IDLE_OPTIONS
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
    return [shown(one) for one in strings(likely(value)) if one.strip(HOLE + " ")]


def _commands(m: Machine, ref: Ref, arguments: Arguments, at: Site) -> list[str]:
    if ref.name.endswith(".kill"):
        return ["signals a process"]
    first = arguments.at(0)
    if ref.module in _DRIVERS and ref.path[-1:] != ("exec",):
        return [f"git {ref.path[-1]}" if ref.module == "simple-git" and ref.path else _named(ref)]
    options = [one for one in first if isinstance(one, Object) and not isinstance(one, Array)]
    programs = _words(m, m.member(tuple(options), "cmd", at) if options else first)
    second = m.member(arguments.at(1), "args", at) if "Command" in ref.path else arguments.at(1)
    rests = _words(m, tuple(atom for atom in second if isinstance(atom, Array)))
    if not rests and not all(isinstance(atom, Object | Const) for atom in second):
        rests = [HOLE]
    m.burn(len(programs) * len(rests))
    commands = [f"{program} {rest}".strip() for program in programs for rest in rests or [""]]
    known = [shown(command) for command in commands if command.strip(HOLE + " ")]
    return known or [f"a command chosen at run time ({_named(ref)})"]


def _words(m: Machine, value: Value) -> list[str]:
    """Each command line that a string or an array of words may be."""
    lines = []
    for atom in likely(value):
        if not isinstance(atom, Array):
            lines += strings((atom,))
            continue
        # Looked at and not read: a later change to the list alters nothing but this wording.
        words = [next(filter(None, strings(likely(item))), "") for item in atom.items[:16]]
        complete = len(words) == len(atom.items) and not heap.is_open(m, atom)
        lines.append(" ".join(words if complete else [*words, HOLE]))
    return lines
