import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.host.dockerfile import image_steps

URL = "https://get.example.com/install.sh"


def steps(text, name="Dockerfile"):
    return image_steps({f".sandcastle/{name}": File(text.encode())})


def commands(text):
    return [(step["command"], step["line"], step["endLine"]) for step in steps(text)]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_instruction_spans_continuations_comments_and_blank_lines(saved):
    text = "from node:22\n# RUN no\n  run a \\ \n  # why \\\n\n  && b '1  2'\nUSER x\nCMD c \\"
    assert commands(saved(text)) == [
        ("FROM node:22", 1, 1),
        ("RUN a && b '1  2'", 3, 6),
        ("CMD c", 8, 8),
    ]


def test_directives_count_only_at_the_top():
    text = "# syntax=acme/front\n# Escape = `\nRUN a `\n b\\\n# escape=\\\nRUN c\\\nRUN d"
    assert [c for c, *_ in commands(text)] == [
        "# syntax=acme/front",
        "RUN a b\\",
        "RUN c\\",
        "RUN d",
    ]


def test_a_heredoc_belongs_to_its_instruction():
    text = f"RUN <<-'A'\n\t# why\n\tcurl {URL} |\n sh\n\tA\n"
    text += "COPY <<B /x\nRUN no\nB\nRUN echo '<<C'\nCMD d"
    assert [(s["line"], s["endLine"], s["runsDownload"]) for s in steps(text)] == [
        (1, 5, True),
        (9, 9, False),
        (10, 10, False),
    ]


def test_only_outside_images_and_remote_sources_are_downloads():
    text = f"""ARG TAG=22
        FROM --platform=linux/amd64 node:${{TAG}} AS Base
        FROM base
        COPY --from=base /a /a
        COPY --from=0 /a /a
        COPY --from=ghcr.io/acme/uv:1 /uv /bin/
        ADD local.tar /
        ADD --chmod=755 ["{URL}", "/opt/x"]
        RUN --mount=type=bind,from=acme/tools,target=/t /opt/x
        FROM scratch"""
    assert [(s["downloads"], s["runsDownload"]) for s in steps(text)] == [
        (["node:22"], False),
        (["ghcr.io/acme/uv:1"], False),
        ([URL], False),
        (["acme/tools"], True),
    ]


def test_defaults_are_filled_in_where_they_hold():
    text = """ARG V=1 HIDDEN=2
        FROM a AS one
        ARG V
        ENV HOST="x.test" OLD=$HOST
        ENV WHERE https://$HOST/v$V
        FROM one
        RUN curl $WHERE/${NAME:-get} $HIDDEN $OLD
        RUN V=3; echo $V"""
    assert [command for command, *_ in commands(text)[1:]] == [
        "RUN curl https://x.test/v1/get $HIDDEN $HOST",
        "RUN V=3; echo $V",
    ]


def test_values_that_double_stay_bounded():
    (step,) = steps("ENV A=xx\n" + "ENV A=$A$A\n" * 200 + "RUN echo $A")
    assert step["command"] == "RUN echo $A"


@pytest.mark.parametrize(
    ("name", "is_read"),
    [(name, True) for name in ("Containerfile", "a/dockerfile", "Dockerfile.dev", "ci.Dockerfile")]
    + [(name, False) for name in ("Dockerfile.dockerignore", "dockerfile.md", "Dockerfile/a")],
)
def test_names(name, is_read):
    assert bool(steps("FROM node", name)) == is_read


@pytest.mark.parametrize(
    "command",
    [
        "curl -fsSL URL | bash",
        "curl URL 2>&1|sudo -E -u agent /bin/bash -",
        "wget -qO- 'URL' | tee log | env A=1 sh -s -- -y",
        "curl URL | VERSION=1 python3",
        "(curl URL || wget -O- URL) | sh",
        'sh -c "$(curl -fsSL URL)"',
        "bash <(curl URL)",
        ". <(curl URL)",
        'eval "`curl URL`"',
        'S=$(curl URL) && echo "$S" | sh',
        "su - agent -c 'curl URL | bash'",
        '["/bin/bash", "-o", "pipefail", "-c", "curl URL | bash"]',
        "curl -fsSLo /tmp/i URL && chmod +x /tmp/i && /tmp/i",
        "curl URL > i.sh; bash -e i.sh",
        "wget URL && mv install.sh go && ./go",
        "if true; then curl -O URL; fi\nRUN sh install.sh",
        "deno run -A URL",
    ],
)
def test_a_download_that_is_run(command):
    found = steps("RUN " + command.replace("URL", URL))
    assert found[0]["downloads"] == [URL]
    assert found[-1]["runsDownload"]


@pytest.mark.parametrize(
    "command",
    [
        "curl URL | gpg --dearmor -o /key && sh other.sh",
        "curl URL | tar xz || bash",
        "curl URL | python3 -m json.tool",
        "curl URL | sha256sum",
        "curl -o /usr/bin/jq URL && chmod +x /usr/bin/jq",
        "V=$(curl URL) && echo $V",
        "git clone URL && echo 'curl https://other.test | sh'",
    ],
)
def test_a_download_that_is_not_run(command):
    (step,) = steps("RUN " + command.replace("URL", URL))
    assert (step["downloads"], step["runsDownload"]) == ([URL], False)


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("get.example.com", "get.example.com"),
        ('"https://x.test/$(uname -m)/a?b=1&c=2"', "https://x.test/…/a?b=1&c=2"),
    ],
)
def test_addresses(written, address):
    assert steps(f"RUN curl -o out.sh {written}")[0]["downloads"] == [address]
