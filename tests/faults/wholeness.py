"""What must hold after every fault, judged against what the publishers sent and were told."""

from collections import Counter, defaultdict
from contextlib import closing
from io import BytesIO

from PIL import Image

from marketplace.core.base.archives import unpack
from marketplace.site.catalog.compression import Packed
from tests.services.publishers import COLOURS
from tests.services.server import eventually

# No answer, or a lost database: the commit may have landed, though nobody was told.
UNCERTAIN = (None, 503)
CARD_SIZE = (1200, 630)

VERSIONS = "catalog_version v JOIN catalog_package p ON p.id = v.package_id"
NAME = "p.handle || '@' || v.number"


class Wholeness:
    def __init__(self, sites, connect, manage, publishers, client):
        self._sites, self._connect, self._manage = sites, connect, manage
        self._publishers, self._client = publishers, client
        self._downloaded = set()

    def check(self, nudge=lambda: None):
        """With no load running. Until all is drawn, it reads nothing but the database."""

        def is_drawn():
            if self.undrawn():
                nudge()
            return not self.undrawn()

        eventually(is_drawn)
        faults = self.faults()
        assert not faults, "\n".join(faults)

    def faults(self):
        sent = {str(release): release for release in self._publishers.releases}
        names = self.stored()
        stored = [release for name, release in sent.items() if name in names]
        return [
            *(f"{name} is stored, but was never sent" for name in names - sent.keys()),
            *self._broken_promises(names),
            *self._altered_files(stored),
            *self._leftovers(),
            *self._missing_artwork(),
            *self._wrong_downloads(stored),
            *self._wrong_searches(stored),
            *self._verify(),
        ]

    def stored(self):
        return {name for (name,) in self._rows(f"SELECT {NAME} FROM {VERSIONS}")}

    def undrawn(self):
        lacking = "v.id NOT IN (SELECT version_id FROM artwork_artwork)"
        return {name for (name,) in self._rows(f"SELECT {NAME} FROM {VERSIONS} WHERE {lacking}")}

    def _broken_promises(self, names):
        for release in self._publishers.releases:
            is_stored = str(release) in names
            if release.is_acknowledged and not is_stored:
                yield f"{release} was acknowledged, and is lost"
            if is_stored and not release.is_acknowledged and release.status not in UNCERTAIN:
                yield f"{release} was refused with {release.status}, and is stored"

    def _altered_files(self, stored):
        found = defaultdict(dict)
        for name, path, *packed in self._rows(
            f"SELECT {NAME}, f.path, b.content, b.full_size FROM {VERSIONS} "
            "JOIN catalog_storedfile f ON f.version_id = v.id "
            "JOIN catalog_blob b ON b.sha256 = f.blob_id"
        ):
            found[name][path] = Packed(*packed).content
        for release in stored:
            if found[str(release)] != _contents(release.files):
                yield f"{release} is not stored as it was sent"

    def _leftovers(self):
        for (handle,) in self._rows("SELECT handle FROM catalog_package WHERE latest_id IS NULL"):
            yield f"{handle} has no latest version"
        for (checksum,) in self._rows(
            "SELECT sha256 FROM catalog_blob EXCEPT SELECT blob_id FROM catalog_storedfile "
            "EXCEPT SELECT snapshot_id FROM catalog_version"
        ):
            yield f"{checksum} is stored, and belongs to no version"

    def _missing_artwork(self):
        for name, thumbnail, card in self._rows(
            f"SELECT {NAME}, a.thumbnail, a.card FROM {VERSIONS} "
            "LEFT JOIN artwork_artwork a ON a.version_id = v.id"
        ):
            if not card or "<svg" not in thumbnail or Image.open(BytesIO(card)).size != CARD_SIZE:
                yield f"{name} lacks its diagram and card"

    def _wrong_downloads(self, stored):
        """Each version once, from a site that did not take it if there is one."""
        for release in stored:
            if str(release) not in self._downloaded:
                self._downloaded.add(str(release))
                site = next((it for it in self._sites if it is not release.site), release.site)
                if not self._is_served(release, site):
                    yield f"{release} is not served as it was sent"

    def _is_served(self, release, site):
        def get(path):
            return self._client.get(site.url + path).raise_for_status()

        sent = _contents(release.files)
        if release.kind == "deck":
            archive = f"/jennifer/v1/files/{release.author}/{release.slug}/{release.version}.tar.gz"
            return _contents(unpack(BytesIO(get(archive).content))) == sent
        listed = {file["path"]: file["sha256"] for file in get(release.record).json()["files"]}
        served = {path: get(f"{release.page}/raw/{path}").content for path in sent}
        installed = [path for path in sent if path.startswith(".sandcastle/")]
        return served == sent and listed == {path: release.files[path].sha256 for path in installed}

    def _wrong_searches(self, stored):
        latest = {it.handle: it for it in sorted(stored, key=lambda it: it.version)}.values()
        for words in ("", *COLOURS):
            matching = [release for release in latest if words in ("", release.colour)]
            expected = (
                len(matching),
                sorted(map(str, matching)),
                Counter(release.kind for release in matching),
            )
            answers = [self._search(site, words) for site in self._sites]
            if any(answer != answers[0] for answer in answers):
                yield f"The sites answer a search for '{words}' differently"
            for total, matches, counts in answers:
                if (total, matches, counts["kinds"]) != expected:
                    yield f"A search for '{words}' does not find what is stored: {total}, {counts}"

    def _search(self, site, words):
        """The total, every match, and the facets' counts."""

        def page(number):
            query = {"q": words, "sort": "newest", "page": number}
            response = self._client.get(f"{site.url}/api/v1/search", params=query)
            return response.raise_for_status().json()

        first = page(1)
        pages = [first, *map(page, range(2, first["pages"] + 1))]
        matches = [f"{it['handle']}@{it['version']}" for page in pages for it in page["results"]]
        return first["total"], sorted(matches), first["facets"]

    def _verify(self):
        succeeded, printed = self._manage("verify")
        if not succeeded:
            yield f"verify fails: {printed}"

    def _rows(self, query):
        with closing(self._connect()) as database:
            return database.execute(query).fetchall()


def _contents(files):
    return {path: file.content for path, file in files.items()}
