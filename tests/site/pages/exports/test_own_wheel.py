import sys
from io import BytesIO
from zipfile import ZipFile

from tests.services.environment import new_user_environment
from tests.services.sandmarket import run


def offered(page):
    return [b["data-copy"] for b in page.select(".with-sandmarket details [data-copy]")]


def test_the_offered_wheel_installs_and_holds_the_whole_product(publish, visit, client, tmp_path):
    publish()
    url = offered(visit("/w/acme/demo"))[0].removeprefix("uv tool install ")
    content = client.get(url).content
    assert "marketplace/bundled/templates/base.html" in ZipFile(BytesIO(content)).namelist()

    wheel = tmp_path / url.rpartition("/")[2]
    wheel.write_bytes(content)
    environment = new_user_environment(tmp_path) | {"PYTHONPATH": str(tmp_path / "installed")}
    pip = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--no-index"]
    installing = run([*pip, "--target", "installed", wheel], tmp_path, environment)
    assert installing.returncode == 0, installing.stderr
    result = run([tmp_path / "installed/bin/sandmarket", "--version"], tmp_path, environment)
    assert result.stdout.startswith("sandmarket ")


def test_an_operator_can_name_another_source(publish, visit, settings):
    settings.CLI_SOURCE = "git+https://git.example/tools/sandmarket.git"
    publish()
    assert offered(visit("/w/acme/demo"))[1] == f"pipx install {settings.CLI_SOURCE}"
