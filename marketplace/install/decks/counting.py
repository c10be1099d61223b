"""Counting the decks that were installed.

Downloads would not do: a dry run makes one, and an install from the cache makes none.
"""

from collections import defaultdict
from collections.abc import Iterable

from marketplace.core.decks.protocol import BASE_PATH
from marketplace.install.client.counting import report_installs
from marketplace.install.decks.lockfile import DeckVersion
from marketplace.install.decks.status import is_site_download


def count_installs(records: Iterable[DeckVersion]) -> None:
    by_site = defaultdict(list)
    for record in filter(is_site_download, records):
        by_site[record.url.partition(f"{BASE_PATH}/files/")[0]].append(record.name)
    report_installs(by_site)
