"""Sending allauth's mail, with links that a forged Host header cannot redirect."""

import logging
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

from marketplace.core.base.urls import is_loopback
from marketplace.site.common import links, rates

MAILS_TO_ONE_ADDRESS_PER_HOUR = 10

logger = logging.getLogger(__name__)


def send(
    adapter: Any, template_prefix: str, recipient: str, context: dict[str, Any], allowance: str
) -> bool:
    """False if it failed. `allowance` names the hourly count that this mail is part of."""
    request: HttpRequest = adapter.request
    site = links.absolute(request, "")
    if not settings.SITE_URL and not is_loopback(site):
        logger.error("Mail was not sent: set SITE_URL, which its links are built from")
        return False
    try:
        rates.spend(allowance, recipient.lower(), MAILS_TO_ONE_ADDRESS_PER_HOUR, rates.HOUR)
    except rates.RateLimited:
        return True  # Saying so would tell who has an account. The earlier links still work.
    urls = {key: site + urlsplit(url).path for key, url in context.items() if key.endswith("_url")}
    identity = {"email": recipient, "current_site": {"name": "Sandmarket", "domain": site}}
    try:
        adapter.render_mail(template_prefix, recipient, context | urls | identity).send()
    except OSError as problem:
        logger.error("Mail was not sent: %s", problem)
        return False
    return True
