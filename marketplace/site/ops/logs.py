"""Log lines that hold no secret, and stay few while a service is down."""

import json
import logging
import re
import time
from datetime import UTC, datetime

from marketplace.site.common.outages import outage_of

REPEAT_SECONDS = 30

# The group is kept, and what follows it is hidden.
_SECRETS = re.compile(
    r"""(smk_)\w+
      | (\bgh[opsur]_|github_pat_)\w+
      | (Bearer\ )[\w.~+/=-]+
      | (://)[^\s/@]{1,300}(?=@)
      | (/accounts/(?:password/reset/key|confirm-email)/)[^\s/]+
      | ([?&](?:code|key|state|token|access_token|password)=)[^\s&]+
    """,
    re.VERBOSE,
)


def without_secrets(text: str) -> str:
    return _SECRETS.sub(lambda found: found[found.lastindex or 0] + "***", text)


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class JsonFormatter(logging.Formatter):
    """One object a line. Add to it with `extra={"fields": {…}}`."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_secrets(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = without_secrets(self.formatException(record.exc_info))
        return json.dumps(entry)


class BriefOutages(logging.Filter):
    """Each outage gets one line every half minute, in place of a traceback for each attempt."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        # Celery passes its errors as arguments, too.
        arguments = record.args if isinstance(record.args, tuple) else ()
        candidates = (record.exc_info[1] if record.exc_info else None, *arguments)
        for problem in candidates:
            if isinstance(problem, BaseException) and (outage := outage_of(problem)):
                cause = str(problem).partition("\n")[0]
                record.msg, record.args = f"{outage.value} {cause}", None
                record.exc_info = record.exc_text = None
                return self._is_due(outage)
        # Django repeats the status of each failed request, which says nothing without a cause.
        return record.name != "django.request" or bool(record.exc_info)

    def _is_due(self, outage: object) -> bool:
        now = time.monotonic()
        if now < self._quiet_until.get(outage, 0):
            return False
        self._quiet_until[outage] = now + REPEAT_SECONDS
        return True
