from django.conf import settings
from django.http import HttpRequest


def offers(request: HttpRequest) -> dict[str, dict[str, bool]]:
    """What the operator has turned on, so that no page promises anything else."""
    return {
        "offers": {
            "mail": bool(settings.EMAIL_URL),
            "github": bool(settings.GITHUB_CLIENT_ID),
            "signup": settings.SIGNUPS_OPEN,
        }
    }
