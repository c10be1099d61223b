"""The client's side of the device flow."""

import socket
import time

from pydantic import BaseModel, Field, ValidationError

from marketplace.core.base.failure import Failure
from marketplace.install.client.registry import Refused, Registry

LONGEST_WAIT = 60
SERVER_ERRORS_IN_A_ROW = 4


class Codes(BaseModel):
    device_code: str = Field(alias="deviceCode")
    user_code: str = Field(alias="userCode")
    url: str = Field(alias="verificationUriComplete", pattern=r"^https?://\S+$")
    expires_in: int = Field(alias="expiresIn")
    interval: int = Field(ge=1, le=LONGEST_WAIT)


def request_codes(registry: Registry) -> Codes:
    name = f"sandmarket on {socket.gethostname()}"
    reply = registry.post("/api/v1/auth/device", json={"name": name})
    try:
        return Codes.model_validate(reply.json())
    except ValidationError:
        raise Failure(f"{registry.url} did not answer as a registry does.") from None


def wait_for_token(registry: Registry, codes: Codes) -> str:
    deadline = time.monotonic() + codes.expires_in
    wait, server_errors = codes.interval, 0
    while time.monotonic() < deadline:
        time.sleep(wait)
        try:
            reply = registry.post("/api/v1/auth/token", json={"deviceCode": codes.device_code})
        except Refused as refusal:
            server_errors = server_errors + 1 if refusal.status >= 500 else 0
            if refusal.status == 429:
                wait = min(wait * 2, LONGEST_WAIT)
            elif not 0 < server_errors < SERVER_ERRORS_IN_A_ROW:
                raise
            continue
        if reply.status == 200:
            return str(reply.json().get("token", ""))
        server_errors = 0
    raise Failure("The code has expired. Log in again.")
