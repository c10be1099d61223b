from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from marketplace.site.accounts.models import Namespace
from marketplace.site.catalog.models import Blob, Package, StoredFile, Version
from tests.builders import workflow_files, write_folder

pytestmark = pytest.mark.django_db


def import_packages(*folders, author="acme", stderr=None):
    call_command("import_packages", *folders, author=author, stdout=StringIO(), stderr=stderr)


def test_it_stores_every_byte(tmp_path):
    files = workflow_files({".sandcastle/logo.png": b"\x89PNG\0", ".sandcastle/empty": ""})
    import_packages(write_folder(tmp_path, files), author="Acme")

    version = Version.objects.get()
    assert str(version) == "acme/demo@1.0.0"
    assert version.file_set() == files


def test_a_bad_package_stores_nothing_and_the_others_go_in(tmp_path):
    bad = write_folder(tmp_path / "bad", workflow_files(slug="bad", version="one"))
    good = write_folder(tmp_path / "good", workflow_files(slug="good"))
    errors = StringIO()

    with pytest.raises(CommandError, match="1 of 1"):
        import_packages(bad, stderr=errors)
    assert "workflow.json:5" in errors.getvalue()
    assert not any(model.objects.exists() for model in (Namespace, Package, Blob, StoredFile))

    with pytest.raises(CommandError, match="1 of 2"):
        import_packages(bad, good, stderr=errors)
    assert [package.handle for package in Package.objects.all()] == ["acme/good"]


def test_a_bad_author_is_refused(tmp_path):
    with pytest.raises(CommandError, match="--author"):
        import_packages(write_folder(tmp_path, workflow_files()), author="a/b")
