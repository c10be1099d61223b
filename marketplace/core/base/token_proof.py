"""How a private site shows that it issued a token, before it is sent that token.

The client names the token by the start of its digest. The site answers with a MAC of its own
address, keyed by the whole digest. Another site could only relay that, under the wrong address.
"""

import hashlib
import hmac
import re

CHALLENGE_HEADER = "Sandmarket-Token-Id"
PROOF_HEADER = "Sandmarket-Token-Proof"
CHALLENGE = re.compile(r"[0-9a-f]{16}")


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def challenge(digest: str) -> str:
    return digest[:16]


def proof(digest: str, site: str) -> str:
    return hmac.new(digest.encode(), site.lower().encode(), "sha256").hexdigest()
