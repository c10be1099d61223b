"""The wheel behind "Get the CLI"."""

import os
import subprocess
import sys
import venv
from importlib.metadata import PathDistribution, distribution
from zipfile import Path as ZipPath
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.builders import workflow_files, write_folder
from tests.services.environment import new_user_environment
from tests.services.sandmarket import run

UV = [sys.executable, "-m", "uv"]
WHOLE = "http://testserver/cli/site/sandmarket-0.1.0-py3-none-any.whl"
SYSTEMS = ["unknown-linux-gnu", "unknown-linux-musl", "apple-darwin", "pc-windows-msvc"]


def offered(page):
    return [b["data-copy"] for b in page.select(".with-sandmarket details [data-copy]")]


@pytest.fixture
def wheel(publish, visit, client, tmp_path):
    publish()
    url = offered(visit("/w/acme/demo"))[0].removeprefix("uv tool install ")
    path = tmp_path / url.rpartition("/")[2]
    path.write_bytes(client.get(url).content)
    return path


def metadata_of(wheel):
    [folder] = [path for path in ZipPath(wheel).iterdir() if path.name.endswith(".dist-info")]
    return PathDistribution(folder)


def required_by(package):
    requirements = map(Requirement, package.requires or ())
    return {
        canonicalize_name(requirement.name)
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate({"extra": ""})
    }


def libraries_of(wheel):
    """Every library that installing the wheel would bring, as this environment has them."""
    found, pending = {}, list(required_by(metadata_of(wheel)))
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = distribution(name)
            pending += required_by(found[name])
    return list(found.values())


def install(wheel, folder):
    """Into a new environment that can import nothing but what the wheel requires."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for library in libraries_of(wheel):
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            (packages / name).symlink_to(library.locate_file(name))
    options = ["--no-deps", "--no-index", "--no-cache", "--python", folder / "bin/python"]
    subprocess.run([*UV, "pip", "install", "--quiet", *options, wheel], check=True)
    return folder / "bin/sandmarket"


def test_the_commands_work_without_the_sites_libraries(wheel, tmp_path):
    program = install(wheel, tmp_path / "venv")
    environment = new_user_environment(tmp_path)
    readme = {".sandcastle/README.md": "![](absent.png)"}
    folder = write_folder(tmp_path / "package", workflow_files(readme))
    for arguments in (["--help"], ["inspect"], ["init", "--yes"], ["validate"]):
        result = run([program, *arguments], folder, environment)
        assert result.returncode == 0, result.stdout + result.stderr

    every_module = """if True:
        import importlib, pkgutil, marketplace
        for module in pkgutil.walk_packages(marketplace.__path__, "marketplace."):
            importlib.import_module(module.name)
    """
    result = run([program.with_name("python"), "-c", every_module], tmp_path, environment)
    assert result.returncode == 0, result.stderr

    for verb in ("preview", "serve", "manage", "worker"):
        result = run([program, verb], folder, environment)
        assert result.returncode == 1
        assert result.stderr.splitlines()[-1] == f"uv tool install --force {WHOLE}"


def test_the_whole_wheel_gives_all_that_a_checkout_does(db, client, tmp_path):
    wheel = tmp_path / "whole.whl"
    wheel.write_bytes(client.get(WHOLE).content)
    expected = {"marketplace/bundled/templates/base.html", "marketplace/settings.py"}
    assert expected <= set(ZipFile(wheel).namelist())
    assert required_by(metadata_of(wheel)) == required_by(distribution("sandmarket"))


def test_the_cli_fits_in_50_mb(wheel):
    own = sum(member.file_size for member in ZipFile(wheel).infolist())
    files = (file for library in libraries_of(wheel) for file in library.files)
    assert own + sum(file.size or 0 for file in files) < 50_000_000


@pytest.mark.skipif(not os.environ.get("DOWNLOADS"), reason="it downloads; set DOWNLOADS=1")
def test_downloads_find_wheels_for_every_platform(wheel):
    for platform in (f"{cpu}-{system}" for cpu in ("x86_64", "aarch64") for system in SYSTEMS):
        options = ["--only-binary=:all:", "--python-version=3.12", f"--python-platform={platform}"]
        compiling = [*UV, "pip", "compile", "--quiet", *options, "-"]
        subprocess.run(compiling, input=f"sandmarket @ {wheel.as_uri()}", text=True, check=True)


def test_the_page_offers_one_line_for_those_with_nothing_installed(publish, visit):
    publish()
    uv, _, uvx = offered(visit("/w/acme/demo"))
    source = uv.removeprefix("uv tool install ")
    assert uvx == f"uvx --from {source} sandmarket add http://testserver/w/acme/demo"


def test_an_operator_can_name_another_source(publish, visit, settings):
    settings.CLI_SOURCE = "git+https://git.example/tools/sandmarket.git"
    publish()
    assert offered(visit("/w/acme/demo"))[1] == f"pipx install {settings.CLI_SOURCE}"
