"""A project's folder, and the real command run in it without a process of its own."""

import io
import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from marketplace.cli.main import main

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Folder:
    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root

    def run(self, *arguments, expect=0):
        out, err = io.StringIO(), io.StringIO()
        as_typed = patch.multiple(sys, argv=["sandmarket", *arguments], stdin=io.StringIO())
        with (
            chdir(self.root),
            as_typed,
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        outcome = Outcome(ended.value.code, out.getvalue(), err.getvalue())
        assert expect in (None, outcome.code), outcome.out + outcome.err
        return outcome

    def add(self, registry, *options, name="acme/demo", expect=0):
        return self.run("add", name, "--registry", registry.url, "--yes", *options, expect=expect)

    def path(self, name):
        return self.root / ".sandcastle" / name

    def read(self, name):
        return self.path(name).read_bytes().decode()

    def write(self, name, content):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    @property
    def lock(self):
        return json.loads((self.root / "sandmarket.lock").read_bytes())["workflows"]

    def listed(self, *options):
        return self.run("list", "--json", *options).json["workflows"][0]

    def snapshot(self):
        """Every file's bytes, and whether it is executable."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {
            path.relative_to(self.root).as_posix(): (path.read_bytes(), path.stat().st_mode & 0o100)
            for path in files
        }
