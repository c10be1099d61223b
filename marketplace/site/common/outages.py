"""Telling a service that is down from a fault in our code."""

import errno
from enum import Enum

from django.db import InterfaceError, OperationalError

_FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
# SQLite raises OperationalError for a wrong query too, and PostgreSQL for an oversized value.
_OUR_FAULT = ("SQLITE_ERROR", "54")
_BROKER_LIBRARIES = ("redis.", "kombu.")
_BROKER_ERRORS = ("ConnectionError", "TimeoutError", "OperationalError", "BusyLoadingError")


class Outage(Enum):
    DATABASE = "The site cannot reach its database."
    DISK = "The site's disk is full, so it cannot store anything."
    BROKER = "The site cannot reach Redis."


def outage_of(problem: BaseException | None) -> Outage | None:
    if isinstance(problem, OSError) and problem.errno in _FULL_DISK:
        return Outage.DISK
    if isinstance(problem, OperationalError | InterfaceError):
        code = _code_of(problem.__cause__)
        if code in ("SQLITE_FULL", "53100"):
            return Outage.DISK
        return None if code.startswith(_OUR_FAULT) else Outage.DATABASE
    # By name, so that a site without Redis does not load its client.
    kind = type(problem)
    if kind.__module__.startswith(_BROKER_LIBRARIES) and kind.__name__ in _BROKER_ERRORS:
        return Outage.BROKER
    return None


def _code_of(cause: BaseException | None) -> str:
    return getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
