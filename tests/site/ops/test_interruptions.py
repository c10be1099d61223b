"""A first start, an upgrade or a restore that is killed leaves what the next attempt can use."""

import subprocess
import sys

import pytest

from tests.services import sandmarket

# Runs a management command, and dies just before the first statement that holds some text.
DIES_AT = """
import os, sys, django
from django.core.management import call_command
from django.db import connection

def dying(execute, sql, parameters, *rest):
    if all(part in f"{sql} {parameters}" for part in sys.argv[1].split("|")):
        os._exit(9)
    return execute(sql, parameters, *rest)

os.environ["DJANGO_SETTINGS_MODULE"] = "marketplace.settings"
django.setup()
with connection.execute_wrapper(dying):
    call_command(*sys.argv[2:])
"""
START_AS_AN_EARLIER_RELEASE = """
from django.core.management import call_command
call_command("create_token", "acme")
call_command("migrate", "web", "0001")
"""
RECORDING_ACCOUNTS = 'INSERT INTO "django_migrations"|accounts'
RECORDING_AN_UPGRADE = 'INSERT INTO "django_migrations"|0002_submission'
LAST_STEP = "DROP TABLE unfinished_restore"


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    if request.param == "sqlite":
        return sandmarket.Site(tmp_path)
    return sandmarket.Site(tmp_path, DATABASE_URL=request.getfixturevalue("database_url"))


def kill(site, statement, *command):
    dying = [sys.executable, "-c", DIES_AT, statement, *command]
    assert subprocess.run(dying, env=site.env, check=False).returncode == 9


def test_a_start_killed_between_a_migration_and_its_record_goes_on(site):
    kill(site, RECORDING_ACCOUNTS, "create_token", "acme")
    site.manage("shell", "--command", START_AS_AN_EARLIER_RELEASE)
    kill(site, RECORDING_AN_UPGRADE, "create_token", "acme")
    assert site.manage("create_token", "acme")


def test_a_killed_restore_can_be_run_again(site, backup):
    for statement in (RECORDING_ACCOUNTS, LAST_STEP):
        kill(site, statement, "restore", backup)
    assert site.manage("restore", backup).startswith("Restored 2 versions")
