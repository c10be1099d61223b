from datetime import timedelta

import pytest
from django.utils import timezone

from marketplace.site.artwork import backlog
from marketplace.site.artwork.models import Artwork, DrawingAttempt
from marketplace.site.artwork.tasks import SWEEP_QUEUE, WAITING_SWEEPS, draw_artwork, sweep
from marketplace.site.catalog.models import Version
from marketplace.site.common.tasks import app, queue_depth


@pytest.fixture(autouse=True)
def _empty_queue():
    with app.connection_for_write() as connection:
        for queue in app.conf.task_queues:
            connection.default_channel.queue_purge(queue)


def let_claims_lapse():
    DrawingAttempt.objects.update(retry_at=timezone.now())


def test_a_failing_drawing_is_tried_ever_more_rarely_and_stops_no_other(publish, caplog):
    broken, sound = publish(slug="broken"), publish(slug="sound")
    Version.objects.filter(pk=broken.pk).update(graph={})

    waits = []
    for _ in range(9):
        sweep()
        sweep()
        waits.append(DrawingAttempt.objects.get().retry_at - timezone.now())
        let_claims_lapse()

    assert caplog.text.count("could not be drawn") == 9
    assert waits[0] < timedelta(minutes=1) < waits[2] < timedelta(hours=23) < waits[-1]
    assert [artwork.pk for artwork in Artwork.objects.all()] == [sound.pk]
    assert (backlog.size(), backlog.failing()) == (1, 1)


def test_what_a_dead_worker_claimed_is_drawn_once_its_claim_lapses(publish):
    version = publish()
    assert [backlog.claim(version.pk), backlog.claim(version.pk)] == [True, False]
    sweep()
    assert backlog.size() == 1

    let_claims_lapse()
    sweep()
    assert backlog.size() == 0
    sweep()
    assert not DrawingAttempt.objects.exists()


def test_sweeps_call_for_help_without_filling_the_queue(publish):
    publish(slug="one"), publish(slug="two")
    for _ in range(10):
        draw_artwork.delay(0)  # other tasks that wait are no help
    for _ in range(WAITING_SWEEPS + 2):
        Artwork.objects.all().delete()
        DrawingAttempt.objects.all().delete()
        sweep()
    assert (queue_depth(SWEEP_QUEUE), queue_depth()) == (WAITING_SWEEPS, WAITING_SWEEPS + 10)


def test_with_nothing_to_do_a_sweep_only_counts(publish, django_assert_max_num_queries):
    publish()
    sweep(), sweep()
    with django_assert_max_num_queries(5) as queries:
        sweep()
    about_versions = [query["sql"] for query in queries if 'FROM "catalog_version"' in query["sql"]]
    assert about_versions == ['SELECT COUNT(*) AS "__count" FROM "catalog_version"']
    assert queue_depth() == 0
