from marketplace.settings import *  # noqa: F403
from marketplace.settings import LOGGING, MIDDLEWARE

MIDDLEWARE = [
    "marketplace.site.ops.preview.middleware.follow_folder",
    # Every answer is made afresh, since a page carries the folder's findings.
    *(name for name in MIDDLEWARE if name != "marketplace.site.common.caching.public_cache"),
    "marketplace.site.ops.preview.middleware.show_state",
]
SEARCH_MODEL = ""
LOGGING = {
    **LOGGING,
    "loggers": {"django.server": {"level": "ERROR"}, "django": {"level": "ERROR"}},
}
# Browsers share cookies between ports, so the usual names would replace those of a local site.
SESSION_COOKIE_NAME = "preview_sessionid"
CSRF_COOKIE_NAME = "preview_csrftoken"
