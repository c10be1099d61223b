import gzip
import json
import threading
from io import BytesIO, StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection

from marketplace.site.accounts.models import User
from marketplace.site.accounts.tokens import actor_for
from marketplace.site.catalog.models import Version
from marketplace.site.common.revision import Revision
from marketplace.site.ops.backups.saving import save
from tests.builders import workflow_files, write_folder
from tests.site.ops import sample_site

pytestmark = pytest.mark.django_db(transaction=True)


def manage(*arguments):
    call_command(*map(str, arguments), stdout=StringIO())


def empty_the_database():
    call_command("flush", interactive=False)


def everything():
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model is not Revision
    }


def rows_of(backup):
    tables = {}
    for value in map(json.loads, gzip.decompress(backup).splitlines()):
        if isinstance(value, dict):
            rows = tables.setdefault(value.get("model"), [])
        else:
            rows.append(value)
    return {model: sorted(rows, key=str) for model, rows in tables.items()}


@pytest.mark.both_databases
def test_a_restored_site_is_the_same_and_goes_on(backup, publish):
    before, revision = everything(), Revision.current()
    assert backup.stat().st_mode & 0o777 == 0o600
    empty_the_database()

    manage("restore", backup)

    assert everything() == before
    assert Revision.current().number == revision.number
    assert Revision.current().epoch != revision.epoch
    assert publish(slug="next").pk > max(row["id"] for row in before["catalog.Version"])


@pytest.mark.parametrize("path", sorted(sample_site.BACKUPS.iterdir()), ids=lambda path: path.name)
@pytest.mark.both_databases
def test_the_backup_of_every_release_restores_whole(path, client):
    manage("restore", path)

    manage("verify")
    stored = {str(version): version.file_set() for version in Version.objects.all()}
    assert stored == {"acme/demo@1.0.0": sample_site.WORKFLOW, "@acme/tool@1.0.0": sample_site.DECK}
    user = actor_for(sample_site.TOKEN).user
    assert user.password.startswith("pbkdf2_sha256$1$")
    assert (user.namespaces.get().name, user.stars.count()) == ("acme", 2)
    assert "Café ☕" in client.get("/w/acme/demo").text
    assert client.get("/d/acme/tool").status_code == 200
    assert client.get("/api/v1/search").json()["total"] == 2


def test_a_backup_from_before_later_migrations_is_brought_up_to_date(tmp_path):
    header = {"sandmarket_backup": 1, "migrations": []}
    for app, count in [("contenttypes", 2), ("auth", 12), ("accounts", 1), ("catalog", 1)]:
        names = sorted(name for owner, name in applied_migrations() if owner == app)
        header["migrations"] += [[app, name] for name in names[:count]]
    table = {"model": "accounts.namespace", "columns": ["id", "name", "kind", "created_at"]}
    lines = [header, table, [7, "old", "org", "2020-01-02T03:04:05.000006+00:00"], {"rows": 1}]
    (tmp_path / "old").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    today = applied_migrations()

    manage("restore", tmp_path / "old")

    [namespace] = everything()["accounts.Namespace"]
    assert (namespace["name"], namespace["created_at"].microsecond) == ("old", 6)
    assert applied_migrations() == today


def applied_migrations():
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def test_nothing_is_overwritten(backup):
    before, content = everything(), backup.read_bytes()
    with pytest.raises(CommandError, match="not empty"):
        manage("restore", backup)
    with pytest.raises(CommandError, match="exists already"):
        manage("backup", backup)
    assert (everything(), backup.read_bytes()) == (before, content)


def without_last_line(content):
    return gzip.compress(b"\n".join(gzip.decompress(content).splitlines()[:-1]))


def with_later_migration(content):
    return gzip.compress(gzip.decompress(content).replace(b"0001_initial", b"9999_later", 1))


def test_a_bad_backup_restores_nothing(backup):
    content = backup.read_bytes()
    empty_the_database()
    for damaged, message in [
        (content[:-8] + b"0000" + content[-4:], "damaged"),
        (without_last_line(content), "cut short"),
        (with_later_migration(content), "Upgrade"),
        (b"SQLite format 3", "no backup"),
        (b"", "no backup"),
    ]:
        backup.write_bytes(damaged)
        with pytest.raises(CommandError, match=message):
            manage("restore", backup)
        assert not User.objects.exists(), message


@pytest.mark.both_databases
def test_a_backup_is_of_one_moment_and_holds_up_no_publisher(backup, publish):
    def publish_meanwhile():
        publish(slug="meanwhile")
        connection.close()

    class Interrupted(BytesIO):
        def write(self, content):
            if self.tell() > 10 and not publisher.ident:  # past gzip's header, so rows are read
                publisher.start()
                publisher.join()
            return super().write(content)

    publisher, target = threading.Thread(target=publish_meanwhile), Interrupted()
    save(target)

    assert Version.objects.count() == 3
    assert rows_of(target.getvalue()) == rows_of(backup.read_bytes())


def test_a_site_moves_from_sqlite_to_postgresql(backup, cli, database_url, tmp_path):
    def on_postgres(*arguments):
        result = cli("manage", *arguments, env=env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    env = {"DATABASE_URL": database_url, "SANDMARKET_DATA": str(tmp_path / "data")}
    assert on_postgres("restore", backup) == "Restored 2 versions and 1 accounts.\n"

    on_postgres("backup", "moved.backup")
    before = rows_of(backup.read_bytes())
    after = rows_of((tmp_path / "moved.backup").read_bytes())
    assert before.pop("catalog.revision") != after.pop("catalog.revision")
    assert after == before
    folder = write_folder(tmp_path / "next", workflow_files(slug="next"))
    assert "Published" in on_postgres("import_packages", "--author", "other", folder)
