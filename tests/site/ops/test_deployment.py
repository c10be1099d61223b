"""Runs the very commands of the Dockerfile and compose.yaml, on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from marketplace.core.base.archives import pack
from tests.builders import workflow_files
from tests.services.environment import SETTINGS, new_user_environment
from tests.services.programs import require
from tests.services.sandmarket import run
from tests.services.server import Server, eventually, free_port, status_of
from tests.site.ops.deployment import CHECKOUT, image_command, localised, services, stages

PATH = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
SECRET = "0123456789abcdef" * 4
DOT_ENV = {
    "SITE_URL": "https://market.example",
    "SECRET_KEY": SECRET,
    "POSTGRES_PASSWORD": SECRET,
    "METRICS_TOKEN": SECRET[::-1],
}


class Container(Server):
    """Ready when its health check passes, or without one, when it has logged a line."""

    def __init__(self, command, folder, environment, check=None):
        own = {"PATH": PATH, "SANDMARKET_DATA": str(folder / "data"), "NO_PROXY": "*"}
        super().__init__(command, folder, new_user_environment(folder) | own | environment)
        self.check = check

    def is_ready(self):
        if not self.check:
            return "is starting" in self.log
        # A check may be a program that is slow to start, so first wait for the port that it names.
        if port := re.search(r"127\.0\.0\.1:(\d+)", " ".join(self.check)):
            eventually(
                lambda: self.process.poll() is not None or status_of(int(port[1]), "/healthz")
            )
        return run(self.check, self.folder, self.env).returncode == 0


def test_the_dockerfile_passes_its_linter():
    result = run([require("hadolint", PATH), "Dockerfile"], CHECKOUT, {})
    assert (result.returncode, result.stdout) == (0, "")


def test_compose_accepts_its_file(tmp_path):
    command = [require("docker-compose"), "--profile", "tls", "config", "--services"]
    result = run(command, CHECKOUT, new_user_environment(tmp_path) | DOT_ENV)
    assert result.stderr == ""
    assert set(result.stdout.split()) == set(services(DOT_ENV))


def test_compose_passes_on_every_documented_setting():
    documented = set(SETTINGS) & set(re.findall(r"\w+", (CHECKOUT / "docs/hosting.md").read_text()))
    passed = services(dict.fromkeys(SETTINGS, "set") | DOT_ENV)["web"]["environment"]
    assert documented - set(passed) == {"SANDMARKET_DATA"}


def test_the_composed_site_publishes_draws_reports_and_stops(database_url, redis, tmp_path, http):
    port = free_port()
    here = {"0.0.0.0": "127.0.0.1", "8000": port}
    composed = services(DOT_ENV)
    elsewhere = {"DATABASE_URL": database_url, "REDIS_URL": redis.url}

    def container(name, check=None):
        command, environment = composed[name]["command"], composed[name]["environment"]
        return Container(localised(command, here), tmp_path / name, environment | elsewhere, check)

    def call(path, token, **options):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/gzip"}
        headers["Connection"] = "close"  # so that both web processes get their share
        method = "POST" if options else "GET"
        return http.request(method, f"http://127.0.0.1:{port}{path}", headers=headers, **options)

    def metrics():
        text = call("/metrics", DOT_ENV["METRICS_TOKEN"]).text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return {(s.name.removeprefix("sandmarket_"), *s.labels.values()): s.value for s in samples}

    web = container("web", localised(image_command("HEALTHCHECK"), here))
    background = [container("worker"), container("scheduler")]
    with ExitStack() as running:
        running.enter_context(web)
        token = run(["sandmarket", "manage", "create_token", "acme"], tmp_path, web.env).stdout
        token = token.split()[-1]
        for slug in ("one", "two", "three"):
            archive = pack(workflow_files(slug=slug))
            assert call("/api/v1/releases", token, content=archive).status_code == 201
        for _ in range(20):
            assert call("/tags", token).status_code == 200
        measured = metrics()
        assert measured["request_duration_seconds_count", "GET", "/tags", "200"] == 20
        assert (measured["queue_depth",], measured["artwork_backlog",]) == (3, 3)

        for service in background:
            running.enter_context(service)
        assert eventually(lambda: metrics()["artwork_backlog",] == 0), background[0].log
        with psycopg.connect(database_url) as database:
            assert database.execute("SELECT count(*) FROM artwork_artwork").fetchone() == (3,)

        for service in (*background, web):
            service.process.terminate()
            assert service.process.wait() == 0
            entries = map(json.loads, service.log.splitlines())
            # Tests may run as root, as the image does not.
            levels = {entry["level"] for entry in entries if "superuser" not in entry["message"]}
            assert levels == {"info"}, service.log
            assert token not in service.log and SECRET not in service.log
            assert not list(service.folder.glob("celerybeat*"))


def test_the_commands_for_postgresql_and_redis(database_url, tmp_path):
    composed = services(DOT_ENV)
    port = re.search(r":(\d+)/", database_url)[1]
    check = localised(composed["postgres"]["healthcheck"]["test"][1:], {"5432": port})
    assert run([require(check[0]), *check[1:]], tmp_path, os.environ).returncode == 0

    port = str(free_port())
    command = [*composed["redis"]["command"], "--bind", "127.0.0.1", "--port", port]
    with Container(command, tmp_path, {}, [require("redis-cli"), "-p", port, "ping"]) as redis:
        assert "Ready to accept" in redis.log


@pytest.mark.skipif("BUILD_STAGE" not in os.environ, reason="it downloads; set BUILD_STAGE=1")
def test_the_build_stage_makes_a_site_that_the_image_command_serves(tmp_path, http):
    port, source, installed = free_port(), tmp_path / "source", tmp_path / "opt"
    here = {"0.0.0.0": "127.0.0.1", "8000": port, "/opt/sandmarket": installed}
    allowed = (CHECKOUT / ".dockerignore").read_text().split()
    source.mkdir()
    for instruction, rest in stages()[0]:
        if instruction == "RUN":
            [command] = localised([rest], here)
            subprocess.run(
                ["sh", "-c", command], cwd=source, env=os.environ | {"PATH": PATH}, check=True
            )
        elif instruction == "COPY":
            *names, target = rest.split()
            for name in names:
                assert f"!{name}" in allowed
                copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
                copy(CHECKOUT / name, source / target)
    shutil.rmtree(source)

    command, check = (localised(image_command(word), here) for word in ("CMD", "HEALTHCHECK"))
    with Container(command, tmp_path / "web", {"PATH": str(installed / "bin")}, check) as web:
        for path in ("/", "/docs/hosting", "/cards/home.png", "/static/css/base.css"):
            assert http.get(f"http://127.0.0.1:{port}{path}").status_code == 200
        assert len(web.log.splitlines()) == 1, web.log
