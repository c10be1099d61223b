"""A person's own git settings and logins. Only git knows all the places that hold them."""

import os
import re
import subprocess
from dataclasses import dataclass, field

from dulwich.config import ConfigDict, apply_instead_of
from urllib3.util import make_headers


def own_settings(url: str) -> tuple[str, ConfigDict]:
    """The URL after `insteadOf`, and the other settings: proxies, certificates, the ssh command."""
    rewrites, others = ConfigDict(), ConfigDict()
    for entry in filter(None, _git("config", "--null", "--list").split(b"\0")):
        key, has_value, value = entry.partition(b"\n")
        section, _, name = key.rpartition(b".")
        config = rewrites if section.startswith(b"url.") else others
        config.add(tuple(section.split(b".", 1)), name, value if has_value else b"true")
    return apply_instead_of(rewrites, url), others


@dataclass(frozen=True)
class Login:
    header: str = field(repr=False)  # the value of Authorization
    _answer: bytes = field(repr=False)

    def report(self, *, accepted: bool) -> None:
        """As git does, so that a helper keeps a good login and forgets a stale one."""
        _git("credential", "approve" if accepted else "reject", stdin=self._answer)


def find_login(request_url: str, user: str | None) -> Login | None:
    """What the credential helpers have for the repository that this request goes to."""
    url = re.sub(r"/(info/refs(\?.*)?|git-upload-pack)$", "", request_url)
    lines = [f"url={url}", *([f"username={user}"] if user else [])]
    if not all(line.isprintable() for line in lines):
        return None
    answer = _git("credential", "fill", stdin="\n".join([*lines, ""]).encode())
    fields = dict(line.partition(b"=")[::2] for line in answer.splitlines())
    if b"password" not in fields:
        return None
    # urllib3 encodes as Latin-1, which gives these bytes back.
    pair = b"%s:%s" % (fields.get(b"username", b""), fields[b"password"])
    return Login(make_headers(basic_auth=pair.decode("latin-1"))["authorization"], answer)


def _git(*arguments: str, stdin: bytes = b"") -> bytes:
    """Empty where git fails or is not installed. This process has no terminal to ask on."""
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(
            ["git", *arguments], input=stdin, capture_output=True, env=environment, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return b""
    return done.stdout
