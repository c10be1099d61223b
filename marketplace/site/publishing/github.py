"""Whether a publisher controls the repository that they publish from."""

from urllib.parse import urlsplit

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialToken
from django.conf import settings

from marketplace.site.accounts.github import api_url, current_token
from marketplace.site.accounts.models import User


def can_push(user: User, repository: str, forge_id: int | None = None) -> bool:
    """Asks GitHub, as the user's linked account. Any failure counts as no.

    With `forge_id`, it must be that repository, and not another that has taken its address.
    """
    site, address = urlsplit(settings.GITHUB_URL), urlsplit(repository)
    name = address.path.strip("/").removesuffix(".git")
    if address.hostname != site.hostname or name.count("/") != 1:
        return False
    tokens = SocialToken.objects.filter(account__user=user, account__provider="github")
    return any(_may_push(f"{api_url()}/repos/{name}", linked, forge_id) for linked in tokens)


def _may_push(url: str, linked: SocialToken, forge_id: int | None) -> bool:
    try:
        token = current_token(linked)
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        with get_adapter().get_requests_session() as session:
            reply = session.get(url, headers=headers)
        return (
            reply.ok
            and reply.json()["permissions"]["push"] is True
            and forge_id in (None, reply.json()["id"])
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False
