from django.http import HttpRequest


def body_size(request: HttpRequest) -> int:
    """Check it before reading: the gateway leaves a body that is past the limit empty."""
    return int(request.META.get("CONTENT_LENGTH") or 0)
