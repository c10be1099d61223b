"""Files are stored compressed, within each account's quota."""

import random
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import Sum
from django.db.models.functions import Length

from marketplace.core.base.archives import pack
from marketplace.core.base.limits import KIB, MIB
from marketplace.site.catalog.models import Blob, Version
from tests.builders import workflow_files


def quota(*arguments):
    output = StringIO()
    call_command("quota", *arguments, stdout=output)
    return output.getvalue()


def noisy(seed, size=600 * KIB, version=None):
    noise = b"\0" + random.Random(seed).randbytes(size)
    return workflow_files({".sandcastle/noise.bin": noise}, version=version or f"1.0.{seed}")


def test_a_small_upload_adds_little(send, client):
    files = workflow_files({".sandcastle/zeros.bin": bytes(8 * MIB)})
    assert send(files).status_code == 201
    assert Blob.objects.aggregate(size=Sum(Length("stored")))["size"] < 20 * KIB
    assert Version.objects.get().file_set() == files
    assert client.get("/w/owner/demo/1.0.0/raw/.sandcastle/zeros.bin").getvalue() == bytes(8 * MIB)


@pytest.mark.both_databases
def test_an_account_stores_no_more_than_its_quota_until_it_is_raised(send, stranger, token_for):
    quota("owner", "1")
    assert send(noisy(1)).status_code == 201
    refused = send(noisy(2))
    assert (refused.status_code, refused.json()["findings"][0]["code"]) == (413, "quota-exceeded")
    assert send(noisy(2), token=token_for(stranger)).status_code == 201
    assert quota("owner", "2") == "owner uses 0.7 MiB of 2 MiB.\n"
    assert send(noisy(3)).status_code == 201


def test_a_file_that_is_stored_already_is_free(send):
    send(noisy(1)), send(noisy(1, version="2.0.0"))
    assert quota("owner") == "owner uses 0.7 MiB of 500 MiB.\n"


def test_a_draft_counts_until_it_is_discarded_and_only_once_when_published(client, owner, send):
    def upload(files):
        return client.post("/publish", {"archive": SimpleUploadedFile("a", pack(files))})

    client.force_login(owner)
    quota("owner", "1")
    first = upload(noisy(1)).url
    assert upload(noisy(2)).status_code == send(noisy(2)).status_code == 413
    client.post(first, {"discard": ""})
    assert client.post(upload(noisy(2)).url).url == "/w/owner/demo/1.0.2"
