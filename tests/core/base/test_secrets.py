"""Keys are made at run time, so that none is committed."""

import base64
import hashlib
import random
import string
import uuid

import pytest

from marketplace.core.base.files import File
from marketplace.core.base.secrets import redact, scan
from marketplace.core.base.text import quoted

DIGEST = hashlib.sha512(b"not a secret").digest()
BODY = base64.b64encode(DIGEST, b"Qz").decode().rstrip("=")
KEYS = {
    "anthropic": "sk-ant-" + "api03-" + BODY,
    "openai": "sk-" + "proj-" + BODY,
    "github": "gh" + "p_" + BODY[:36],
    "fine-grained": "github" + "_pat_" + BODY,
    "aws": "AK" + "IA" + BODY[:16].upper(),
    "google": "AI" + "za" + BODY[:35],
    "npm": "np" + "m_" + BODY[:36],
    "private": "-----BEGIN OPENSSH " + f"PRIVATE KEY-----\r\n{BODY}\r\n",
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_key_is_found_at_its_line_and_not_repeated(key, encoding):
    (finding,) = scan({"notes.md": File(f'Notes\n\nkey: "{key}"'.encode(encoding))})

    assert (finding.code, finding.file, finding.line) == ("secret", "notes.md", 3)
    assert BODY[:12].lower() not in (finding.message + redact(f"a {key} b")).lower()


def test_a_key_that_was_cut_short_is_still_hidden():
    assert BODY[:8] not in redact(quoted(" " * 104 + KEYS["github"]))


def test_a_value_in_an_example_file_counts_whoever_issued_it():
    assert scan({".env.example": File(f"ACME_API_KEY={BODY[:32]}".encode())})


@pytest.mark.parametrize("name", [".env", "a/.env.local", "codex/auth.json", "ssh/id_ed25519"])
def test_a_file_of_logins_is_refused_by_its_name(name):
    assert [finding.file for finding in scan({name: File(b"")})] == [name]


@pytest.mark.parametrize(
    "text",
    [
        f"checksum = {DIGEST.hex()}",
        f"integrity: sha512-{base64.b64encode(DIGEST).decode()}",
        "ANTHROPIC_API_KEY=sk-ant-" + "api03-" + "x" * 40,
        "GH_TOKEN=your-github-token-goes-here-1234",
        "AK" + "IAIOSFODNN7EXAMPLE",
        f"task-{BODY}",
        "-----BEGIN " + "PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    ],
)
def test_checksums_and_placeholders_are_no_secrets(text):
    assert scan({".env.example": File(text.encode())}) == []
    assert redact(text) == text


HEX = DIGEST.hex()[:48]
UUID = str(uuid.UUID(bytes=DIGEST[:16]))


def lines_refused(text):
    return [finding.line for finding in scan({"any": File(text.encode())})]


@pytest.mark.parametrize("value", [HEX, HEX[:40], BODY[:24], UUID, f"acme_live_{BODY[:22]}"])
@pytest.mark.parametrize(
    "template",
    [
        'docker({ env: { SERVICE_TOKEN: "@" } })',
        "const apiKey: string = '@';",
        "const clientSecret =\r\n  `@`;",
        'const token = process.env.ACME ?? "@";',
        'process.env["ACME_KEY"] || "@"',
        'headers.set("x-api-key", "@")',
        'new Client().setApiKey("@")',
        '{"dbPassword":"@"}',
        '"{\\"access_token\\": \\"@\\"}"',
        '{"name": "ACME_TOKEN", "value": "@"}',
        "- name: ACME_TOKEN\n  value: @",
        "signing-secret: >-\n  @",
        'api_keys = ["@"]',
        "<password>@</password>",
        "ENV ACME_TOKEN @",
        "ARG PGPASSWORD=@",
        "export A=${ACME_PAT:-@}",
        "deploy --token @ --prod",
        "//npm.acme.dev/:_authToken=@",
        "https://acme.dev/v1?a=1&api_key=@&page=2",
        "| `ACME_TOKEN` | `@` |",
        "**API key:** `@`",
        'def const API_KEY as string init "@";',
        'curl -H "Authorization: Bearer @"',
        'Authorization: "token @"',
        "curl -s -u me:@ https://acme.dev",
    ],
)
def test_a_random_value_under_a_secret_name_is_refused_in_any_syntax(template, value):
    text = template.replace("@", value)

    assert lines_refused(text) == [text.count("\n") + 1]
    assert value[-12:] not in redact(text)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("tvly-{}", BODY[:32]),
        ("tvly-dev-{}", BODY[:32]),
        ("pplx-{}", BODY[:48]),
        ("fc-{}", HEX[:32]),
        ("bot1234509876:AA{}/send", BODY[:33]),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtZSJ9.{}", BODY[:43]),
        ("postgres://app:{}@host/db", "hunter2"),
        ("postgres://app:{}@db.example.com/db", "Tr0ub4dor&3"),
        ("mongodb+srv://app:{}@cluster.acme.net", "a@b:c%2F9"),
        ("redis://:{}@localhost:6379", BODY[:20]),
        ("https://{}@git.acme.dev/a.git", HEX[:40]),
        ("Authorization: Basic {}", base64.b64encode(b"ann:hunter2").decode()),
        ('password = "{}"', "Xk9#mQ2$vL8!pR4z"),
    ],
)
def test_a_secret_is_known_by_its_prefix_or_its_place(template, secret):
    assert lines_refused(template.format(secret)) == [1]
    assert secret not in redact(template.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        f"FROM node:22@sha256:{DIGEST.hex()[:64]}",
        f"uses: google-github-actions/auth@{HEX[:40]}",
        f"Fixed the auth {HEX[:40]} broke",
        f'const cacheKey = "{HEX}", tokenSha256 = "{HEX}", KEY_ID = "{HEX}";',
        f"ENV GPG_KEY {HEX[:40].upper()}",
        f'author: "{HEX}", monkey: "{HEX}", path: "{HEX}", PUBLIC_KEY: "{BODY}"',
        f'key: "{HEX[:40]}"',
        "tvly-YOUR_API_KEY_GOES_HERE_PLEASE tvly-" + "x" * 32,
        'API_KEY="0123456789abcdef0123456789abcdef"',
        'const STORAGE_KEY = "workout/state/v1", modelKey = "gpt-4o-mini-2024-07-18";',
        "const token = base64UrlEncodeSha256Digest(process.env.AWS_S3_KEY_V2);",
        'env_key = "My_Localhost_API_Key"',
        'JWT_SECRET: "dev-secret-at-least-32-characters-long"',
        "Authorization: Bearer ${process.env.K8S_JWT_V2}; Basic authentication",
        "postgres://postgres:postgres@host.docker.internal:5432/app",
        "postgres://app:letmein@localhost/app mysql://root:password@db.acme.dev",
        "postgres://app:<password>@host/db postgres://app:${PASSWORD}@host/db",
        "https://x-access-token:$GH_TOKEN@github.com https://me:TOKEN@acme.dev",
        "http://localhost:3000/@me ssh://git@acme.dev:22/a https://acme.dev:8443?to=a@b.dev",
        "docker run -u 1000:1000 image",
    ],
)
def test_what_only_resembles_a_secret_passes(text):
    assert lines_refused(text) == []


@pytest.mark.parametrize(
    "alphabet",
    [
        string.hexdigits[:16],
        string.ascii_letters + string.digits + "-_",
        string.ascii_lowercase + string.digits,
    ],
)
def test_nearly_every_random_token_is_found(alphabet):
    draw = random.Random(1)
    tokens = ["".join(draw.choices(alphabet, k=32)) for _ in range(500)]

    assert sum(bool(lines_refused(f'TOKEN="{token}"')) for token in tokens) >= 495
