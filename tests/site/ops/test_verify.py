from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.models import Blob, StoredFile, Version
from tests.site.ops import sample_site

LOGO = ".sandcastle/logo.bin"


def logo():
    return StoredFile.objects.filter(path=LOGO)


def blobs(names):
    return Blob.objects.filter(pk__in=names)


DAMAGE = {
    f"acme/demo@1.0.0: {LOGO} does not match its checksum": lambda: blobs(
        logo().values("blob")
    ).update(full_size=None, stored=sample_site.BINARY[::-1]),
    "@acme/tool@1.0.0: its archive does not match": lambda: blobs(
        Version.objects.values("snapshot")
    ).update(full_size=1, stored=b""),
    f"acme/demo@1.0.0: the content of {LOGO} is missing, or": lambda: logo().update(size=1),
    f"acme/demo@1.0.0: {LOGO} is missing": lambda: logo().delete(),
    "@acme/tool@1.0.0: it has no files": lambda: StoredFile.objects.all().delete(),
    "@acme/tool@1.0.0: it has no archive": lambda: Version.objects.update(snapshot=None),
    "acme/demo@1.0.0: it has no diagram and card": lambda: Artwork.objects.all().delete(),
    "acme/demo@1.0.0: its card is damaged": lambda: Artwork.objects.update(
        card=bytes(Artwork.objects.first().card)[:-100]
    ),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_verify_names_what_is_wrong(db, fault):
    sample_site.fill()
    output = StringIO()
    call_command("verify", stdout=output)
    assert output.getvalue().startswith("Checked 2 versions")

    DAMAGE[fault]()

    with pytest.raises(CommandError, match="not whole"):
        call_command("verify", stdout=output)
    assert fault in output.getvalue()
