"""Imports from outside the package: Node's own modules, and npm's."""

import re

from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis import host
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.program import SANDCASTLE
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import Ref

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
_NAME = re.compile(r"((?:@[\w.-]+/)?\w[\w.-]*)(?:@[^/]*)?(?:/(.*))?", re.S)
_GLOBALS = {"process": "process", "bun": "Bun", "console": "console"}
_SAME_AS = {"fs-extra": "fs", "graceful-fs": "fs", "pathe": "path"}


def reference(m: Machine, specifier: str, at: Site) -> Ref | None:
    """None where a specifier names no package."""
    name = specifier.rpartition("node_modules/")[2]
    built_in = name.startswith(("node:", "bun:"))
    match = _NAME.fullmatch(re.sub(r"^(node|bun|npm|jsr):", "", name))
    if not match:
        return None
    package = match[1]
    if package in (SANDCASTLE, m.program.package_name):
        return Ref(SANDCASTLE)
    if package in _GLOBALS:
        return Ref("", (_GLOBALS[package],))
    if not built_in and package not in _BUILT_IN:
        m.facts.packages[package] = None
        if package not in _CONTAINED and not host.knows(_SAME_AS.get(package, package)):
            m.gap(f"what the npm package {quoted(package)} does", at)
    return Ref(_SAME_AS.get(package, package))
