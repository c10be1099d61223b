"""Logging in to a registry by the device flow, asking whose a token is, and revoking it."""

import re
import socket
import time

from marketplace.core.base.findings import Failure
from marketplace.core.base.wire import DeviceCodes, Identity, LoginGranted
from marketplace.install.client.registry import Refused, Registry, Unreachable

LONGEST_WAIT = 60
SERVER_ERRORS_IN_A_ROW = 4


def request_codes(registry: Registry) -> DeviceCodes:
    name = f"sandmarket on {socket.gethostname()}"
    codes = registry.post("/api/v1/auth/device", json={"name": name}).decode(DeviceCodes)
    is_web_page = re.fullmatch(r"https?://\S+", codes.verificationUriComplete)
    if not is_web_page or not 1 <= codes.interval <= LONGEST_WAIT:
        raise Failure(f"{registry.url} did not answer as a registry does.")
    return codes


def wait_for_token(registry: Registry, codes: DeviceCodes) -> str:
    deadline = time.monotonic() + codes.expiresIn
    wait, server_errors = codes.interval, 0
    while time.monotonic() < deadline:
        time.sleep(wait)
        try:
            reply = registry.post("/api/v1/auth/token", json={"deviceCode": codes.deviceCode})
        except (Refused, Unreachable) as failure:
            status = failure.status if isinstance(failure, Refused) else 503
            server_errors = server_errors + 1 if status >= 500 else 0
            if status == 429:
                wait = min(wait * 2, LONGEST_WAIT)
            elif not 0 < server_errors < SERVER_ERRORS_IN_A_ROW:
                raise
            continue
        if reply.status == 200:
            return reply.decode(LoginGranted).token
        server_errors = 0
    raise Failure("The code has expired. Log in again.")


def identify(registry: Registry, authorisation: dict[str, str]) -> Identity:
    return registry.get("/api/v1/auth/whoami", headers=authorisation).decode(Identity)


def revoke(registry: Registry, token: str) -> None:
    try:
        registry.post("/api/v1/auth/logout", headers={"Authorization": f"Bearer {token}"})
    except Refused as refusal:
        if refusal.status != 401:  # which means that it has ended already
            raise
