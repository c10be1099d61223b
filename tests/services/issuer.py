"""An OpenID issuer on loopback: discovery, keys, signed claims, and the authorisation-code flow.

with Issuer() as issuer:
    issuer.sign({"aud": "site", "sub": "job"})     # a JWT; `iss`, `iat`, `exp` and `jti` are added
    issuer.sign({"exp": None}, key=new_key(1))     # None leaves a claim out; a key that is not its
    issuer.signed_in = {"sub": "1", "email": "a@example.test"}   # whoever authorises next
"""

import base64
import hashlib
import json
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from tests.services.stand_in import StandInServer

CLIENT_ID = "sandmarket-client"
CLIENT_SECRET = "sandmarket-secret"
DISCOVERY = "/.well-known/openid-configuration"


@cache
def new_key(number):
    """A key for each number, made once. Every issuer starts with number 0."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Issuer(StandInServer):
    """`received` lists its requests, and an entry of `replies` can be replaced."""

    def __init__(self):
        super().__init__()
        self.key_number = 0  # raise it to rotate the key
        self.signed_in = None  # a person's claims; with nobody, authorisation is denied
        self.id_token = self.sign  # replace it to tamper with what the token endpoint returns
        self.codes = {}  # to the authorisation request, and the person's claims
        self.access_tokens = {}  # to the person's claims
        self.configuration = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/jwks",
            "id_token_signing_alg_values_supported": ["RS256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic"],
        }
        self.replies = {DISCOVERY: self.configuration, "/jwks": self.jwks}

    def jwks(self):
        key = RSAAlgorithm.to_jwk(new_key(self.key_number).public_key(), as_dict=True)
        return {"keys": [key | {"kid": f"key-{self.key_number}", "alg": "RS256", "use": "sig"}]}

    def sign(self, claims, key=None, algorithm="RS256", **headers):
        now = int(time.time())
        usual = {"iss": self.url, "iat": now, "exp": now + 300, "jti": secrets.token_hex(8)}
        payload = {name: value for name, value in (usual | claims).items() if value is not None}
        key = None if algorithm == "none" else key or new_key(self.key_number)
        headers = {"kid": f"key-{self.key_number}"} | headers
        return jwt.PyJWS().encode(json.dumps(payload).encode(), key, algorithm, headers)

    def reply_to(self, request):
        steps = {"/authorize": self._redirect, "/token": self._token, "/userinfo": self._userinfo}
        path = urlsplit(request.path).path
        if path in self.replies or path not in steps:
            return super().reply_to(request)
        self.received.append(request)
        return steps[path](request)

    def authorise(self, url):
        """Where a browser that was sent to this address is sent back to."""
        query = dict(parse_qsl(urlsplit(url).query))
        reply = {"error": "access_denied"}
        if self.signed_in and query["client_id"] == CLIENT_ID:
            reply = {"code": secrets.token_hex(8)}
            self.codes[reply["code"]] = (query, self.signed_in)
        return f"{query['redirect_uri']}?{urlencode(reply | {'state': query['state']})}"

    def _redirect(self, request):
        return 302, {"Location": self.authorise(request.path)}, b""

    def _token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        basic = base64.b64decode(request.headers.get("Authorization", "")[6:]).decode()
        secret = form.get("client_secret") or basic.partition(":")[2]
        query, person = self.codes.pop(form.get("code"), ({}, None))
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        expected = (query.get("code_challenge"), query.get("redirect_uri"), CLIENT_SECRET)
        if (proof, form.get("redirect_uri"), secret) != expected:
            return _json(400, {"error": "invalid_grant"})
        access_token = secrets.token_hex(16)
        self.access_tokens[access_token] = person
        claims = {"aud": CLIENT_ID, "nonce": query.get("nonce"), "auth_time": int(time.time())}
        return _json(
            200, {"access_token": access_token, "id_token": self.id_token(claims | person)}
        )

    def _userinfo(self, request):
        person = self.access_tokens.get(request.headers.get("Authorization", "").split(" ")[-1])
        return _json(200, person) if person else _json(401, {"error": "invalid_token"})


def _json(status, body):
    return status, {"Content-Type": "application/json"}, body
