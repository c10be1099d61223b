import time
from argparse import ArgumentParser
from collections import Counter
from datetime import timedelta
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db.models import Q
from django.utils import timezone

from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.text import one_line
from marketplace.site.common.database import migrate
from marketplace.site.common.refusals import BadInput
from marketplace.site.indexing import checking, schedule
from marketplace.site.indexing.models import Crawl, Repository
from marketplace.site.indexing.sources import add_source

# A rate limit that lasts longer is left to the site's workers.
LONGEST_WAIT = timedelta(seconds=90)


class Command(BaseCommand):
    help = "List the workflows in git repositories. The site then keeps them up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = "a repository's address, a local clone, org:NAME, search or search:QUERY"
        parser.add_argument("sources", nargs="+", metavar="SOURCE", help=what)
        parser.add_argument("--queue", action="store_true", help="leave the work to the workers")

    def handle(self, *args: Any, sources: list[str], queue: bool, **options: Any) -> None:
        migrate()
        added = sum(map(self.add, sources))
        failures = len(sources) - added
        if queue:
            self.stdout.write(f"Queued {added} of {len(sources)}.")
        elif added:
            failures += self.work()
        if failures:
            raise CommandError(f"{failures} could not be indexed.")

    def add(self, source: str) -> bool:
        try:
            add_source(source)
        except BadInput as problem:
            self.stderr.write(one_line(f"{without_credentials(source)}: {problem}"))
            return False
        return True

    def work(self) -> int:
        """Returns how many failed."""
        states, failures, limited = {}, {}, {}
        started = timezone.now()
        schedule.release_claims()
        with checking.new_child() as child:
            while True:
                for item in schedule.work(child):
                    self.report(item)
                    key = type(item), item.pk
                    failures[key] = bool(item.failure)
                    limited[key] = item.due_at if item.failure_code == "rate-limited" else None
                    if isinstance(item, Repository) and item.key:
                        states[key] = item.state
                until = min(filter(None, limited.values()), default=None)
                if until is None or until - timezone.now() > LONGEST_WAIT:
                    break
                time.sleep(max((until - timezone.now()).total_seconds(), 0))
                limited = {key: it for key, it in limited.items() if it and it > until}
        counts = Counter(states.values())
        # A running site's workers share the same queue.
        busy = Repository.objects.filter(Q(checked_at__gte=started) | Q(claimed_until__gte=started))
        taken = {(Repository, pk) for pk in busy.values_list("pk", flat=True)} - failures.keys()
        counts += Counter({"taken by the site's workers": len(taken)})
        summary = ", ".join(f"{n} {state}" for state, n in counts.most_common())
        self.stdout.write(summary or "No repositories.")
        if until:
            self.stdout.write("The site's workers go on when the rate limit ends.")
        return sum(failures.values())

    def report(self, item: Crawl | Repository) -> None:
        if item.failure:
            self.stderr.write(one_line(f"{item}: {item.failure} [{item.failure_code}]"))
        elif isinstance(item, Crawl):
            self.stdout.write(
                one_line(f"{item}: {item.found} found{' so far' * bool(item.pending)}")
            )
        elif item.key:
            left = Repository.objects.filter(due_at__lte=timezone.now()).count()
            self.stdout.write(f"{item}: {item.state} ({left} to go)")
