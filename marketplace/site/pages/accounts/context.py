from django.conf import settings
from django.http import HttpRequest


def offers(request: HttpRequest) -> dict[str, dict[str, bool]]:
    """Tell templates which ways to sign in and up the operator has turned on."""
    return {
        "offers": {
            "mail": bool(settings.EMAIL_URL),
            "github": bool(settings.GITHUB_CLIENT_ID),
            "company": bool(settings.OIDC_ISSUER),
            "passwords": settings.PASSWORDS,
            "private": settings.PRIVATE_SITE,
            "signup": settings.SIGNUPS_OPEN,
        }
    }
