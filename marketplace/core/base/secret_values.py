"""Telling a secret from a placeholder, a checksum, an identifier or a local default."""

import base64
import re
from itertools import pairwise

# Keys with their issuer's prefix: a description, and patterns for the prefix and the rest.
PREFIXES = (
    ("an Anthropic key", r"sk-ant-", r"[a-z]{2,8}\d\d-[\w-]{20,}"),
    ("an OpenRouter key", r"sk-or-v1-", r"[0-9a-f]{32,}"),
    ("an OpenAI key", r"sk-(?:proj|svcacct|admin)-", r"[\w-]{20,}"),
    ("an API key", r"sk-", r"[A-Za-z0-9]{32,}"),
    ("a GitHub token", r"gh[pousr]_", r"[A-Za-z0-9]{30,}"),
    ("a GitHub token", r"github_pat_", r"\w{40,}"),
    ("a GitLab token", r"gl(?:pat|rt|dt|ptt)-", r"[\w-]{20,}"),
    ("an AWS access key", r"A[KS]IA", r"[A-Z0-9]{16}\b"),
    ("a Google key", r"AIza", r"[\w-]{35}"),
    ("a Google client secret", r"GOCSPX-", r"[\w-]{24,}"),
    ("a Slack token", r"xox[abeoprs]-|xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/", r"T\w{6,16}/B\w{6,16}/\w{20,}"),
    ("a Discord webhook", r"discord\.com/api/webhooks/", r"\d{10,24}/[\w-]{40,}"),
    ("a Stripe or Clerk key", r"[sr]k_(?:live|test)_", r"[A-Za-z0-9]{20,}"),
    ("an npm token", r"npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", r"pypi-AgE", r"[\w-]{50,}"),
    ("a Hugging Face token", r"hf_", r"[A-Za-z0-9]{34,}"),
    ("a Groq key", r"gsk_", r"[A-Za-z0-9]{40,}"),
    ("an xAI key", r"xai-", r"[A-Za-z0-9]{60,}"),
    ("a Linear key", r"lin_api_", r"[A-Za-z0-9]{32,}"),
    ("a Cursor key", r"crsr_", r"[A-Za-z0-9]{32,}"),
    ("a Vercel token", r"vc[pkiar]_", r"[A-Za-z0-9]{32,}"),
    ("a Daytona key", r"dtn_", r"[A-Za-z0-9]{32,}"),
    ("a Docker Hub token", r"dckr_pat_", r"[\w-]{24,}"),
    ("a SendGrid key", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    ("a Tavily key", r"tvly-", r"(?:[a-z]{3,4}-)?(?=[\w-]{0,12}[A-Za-z0-9]{12})[\w-]{20,}"),
    ("a Perplexity key", r"pplx-", r"[A-Za-z0-9]{40,}"),
    ("a Firecrawl key", r"fc-", r"[0-9a-f]{32}\b"),
    ("a Context7 key", r"ctx7sk-", r"[0-9a-f-]{32,}"),
    ("a Jina key", r"jina_", r"[0-9a-f]{32}[\w-]{20,}"),
    ("a Replicate token", r"r8_", r"[A-Za-z0-9]{36,}"),
    ("a Cerebras key", r"csk-", r"[a-z0-9]{40,}"),
    ("a Together key", r"tgp_v1_", r"[\w-]{40,}"),
    ("a Fireworks key", r"fw_", r"[A-Za-z0-9]{22,}\b"),
    ("an NVIDIA key", r"nvapi-", r"[\w-]{50,}"),
    ("a Kimi key", r"sk-kimi-", r"[A-Za-z0-9]{32,}"),
    ("an ElevenLabs key", r"sk_", r"[0-9a-f]{40,}"),
    ("a Pinecone key", r"pcsk_", r"\w{50,}"),
    ("a LangSmith key", r"lsv2_(?:pt|sk)_", r"[0-9a-f]{32}\w*"),
    ("a Langfuse key", r"sk-lf-", r"[0-9a-f-]{36}"),
    ("an E2B key", r"e2b_", r"[0-9a-f]{32,}"),
    ("a Browserbase key", r"bb_live_", r"[\w-]{24,}"),
    ("an Apify token", r"apify_api_", r"[A-Za-z0-9]{32,}"),
    ("an Amazon Bedrock key", r"ABSK", r"[A-Za-z0-9+/]{100,}=*"),
    ("a Google access token", r"ya29\.", r"[\w-]{50,}"),
    ("a Notion token", r"ntn_|secret_", r"[A-Za-z0-9]{43,}"),
    ("an Atlassian token", r"ATATT3", r"[\w=-]{100,}"),
    ("a Figma token", r"figd_", r"[\w-]{40,}"),
    ("a Sentry token", r"sntry[su]_", r"[\w+/=]{60,}"),
    ("a PostHog key", r"phx_", r"[A-Za-z0-9]{40,}"),
    ("a Grafana token", r"gl(?:sa|c)_", r"[A-Za-z0-9+/]{32}[\w+/=]*"),
    ("a Supabase token", r"sbp_", r"[0-9a-f]{40}"),
    ("a Supabase key", r"sb_secret_", r"[\w-]{30,}"),
    ("a Neon key", r"napi_", r"[a-z0-9]{60,}"),
    ("a PlanetScale token", r"pscale_(?:tkn|pw|oauth)_", r"[\w.-]{32,}"),
    ("a Databricks token", r"dapi", r"[0-9a-f]{32}\b"),
    ("a DigitalOcean token", r"do[opr]_v1_", r"[0-9a-f]{64}"),
    ("a Netlify token", r"nfp_", r"[A-Za-z0-9]{36,}"),
    ("a Fly.io token", r"fm2_", r"[A-Za-z0-9+/]{100,}=*"),
    ("a Tailscale key", r"tskey-", r"[a-z]{3,8}-[A-Za-z0-9]{8,24}-[A-Za-z0-9]{20,}"),
    ("a Doppler token", r"dp\.(?:pt|st|sa|ct)\.", r"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("a Vault token", r"hv[sb]\.", r"[\w-]{80,}"),
    ("a 1Password token", r"ops_eyJ", r"[\w+/=-]{100,}"),
    ("an age key", r"AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("a Shopify token", r"shp(?:at|ca|pa|ss)_", r"[0-9a-f]{32}"),
    ("a Resend key", r"re_", r"[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b"),
    ("a Postman key", r"PMAK-", r"[0-9a-f]{24}-[0-9a-f]{34}"),
    ("a webhook secret", r"whsec_", r"[A-Za-z0-9+/]{32,}=*"),
    ("a Telegram token", r"AA(?<=\d{8}:AA)", r"[\w-]{33}(?![\w-])"),
    ("a signed token", r"eyJ(?<![\w-]eyJ)", r"[\w-]{8,400}+\.eyJ[\w-]{8,}+\.[\w-]{20,}"),
)


_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|change[-_]?(?:me|this)|replace|dummy|sample|your[-_]|[-_]here"
    r"|(?<![a-z])fake|not[-_]?(?:a[-_]?)?real|x{6}|0{12}|\*{3}|\.{3}|…"
    # The tokens of jwt.io's demonstration and of Supabase's local stack.
    r"|eyJzdWIiOiIxMjM0NTY3ODkw|eyJpc3MiOiJzdXBhYmFzZS1kZW1v",
    re.I,
)
_REFERENCE = re.compile(r"^[$%<{\[(]|\$[{(]|\{\{|#\{|^[A-Z_]+$")
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# It can be pronounced: it has a vowel, and none of the letter pairs that words lack.
_WORD = re.compile(
    r"(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiou][xz]|[^aeioubdn]j"
    r"|[^aeiouns]q|[fghkpw][bfgkv](?<!ff)(?<!gg)|uu|ii|yy|[iuy]w))[a-z]{3,}",
    re.I,
)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4})", re.I)
_COMMIT_OR_SHA256 = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Checksums, addresses, paths, and keys that are made to be published.
_PUBLIC_VALUE = re.compile(
    r"(?:sha\d+|md5)[:=-]|.*@sha256:|\w+://|[~.]{1,2}/|/[a-z]{3,}/|pk_(?:live|test)_|phc_|age1"
    r"|sb_publishable_|.*\.(?:json|pem|key|txt|md|gpg|asc|[cm]?[jt]s)$"
)
_SECRET_WORD = re.compile(
    r"\w*(?:token|secret|passw(?:or)?d|passphrase|credential)s?"
    r"|(?:\w*(?:api|access|secret|private|auth|app|master|license))?keys?"
    r"|pass|pwd|pat|auth|authorization"
)
_PASSWORD_WORD = re.compile(r"pass|pwd", re.I)
# Anywhere in a name, or after its secret word, these say that the value is something else.
_PUBLIC_WORD = re.compile(r"public|pub|publishable|anon|checksum|digest|fingerprint|sha|integrity")
_SUFFIX_WORD = re.compile(
    r"ids?|hash|md|url|uri|path|file|dir|name|prefix|pattern|regex|re|chars|alphabet|address"
    r"|commit|rev|ref|version|arn|model|image"
)
_OTHER_KEYS = re.compile(
    r"cache|gpg|pgp|recv|apt|idempotency|sort|partition|primary|foreign|storage|object|site|host"
    r"|issue|row|lock|dedupe?|query|restore"
)
_DEFAULT_PASSWORD = re.compile(
    r"(?:(?:my|dev|local|test|db|app|super|top|some|the|your|user|admin|root|guest|postgres(?:ql)?"
    r"|mysql|redis|mongo|minio|p[a@]ss(?:w[o0]r?d)?|pwd?|secret|token|key|api|access|oauth|basic"
    r"|foo|bar|p|x+|\*+)[-_]?){1,5}+\d{0,6}!?",
    re.I,
)
_LOCAL_HOST = re.compile(
    r"(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[|host\.(?:docker|containers)\.internal"
    r"|db|database|postgres|mysql|mariadb|redis|mongo(?:db)?|rabbitmq|minio"
)


def is_placeholder(value: str) -> bool:
    if len(set(value)) < 8 or _PLACEHOLDER.search(value):
        return True
    in_order = sum(ord(b) - ord(a) == 1 for a, b in pairwise(value))  # as in abcdef123456
    return in_order > 0.6 * len(value)


def is_random(value: str) -> bool:
    """Whether a value looks randomly generated, rather than made of words and separators."""
    value = value[:200]
    if not value.isascii() or value.startswith("$") or is_placeholder(value):
        return False
    if _HEX.fullmatch(value):
        return True
    if value.isalpha() and _SECRET_WORD.fullmatch(value.lower()):
        return False
    parts = re.split(r"[-_./:=]+", value)
    longest = max(parts, key=len)
    is_unbroken = len(longest) >= 16 or len(parts) <= 1 + len(value) // 10
    return is_unbroken and (_is_wordless(value) or (len(longest) >= 20 and _is_wordless(longest)))


def is_secret(name: str, value: str) -> bool:
    """Whether a value, given this name, is a key, token or password."""
    words = [piece.lower() for piece in _PIECES.findall(name)]
    at = max((i for i, word in enumerate(words) if _SECRET_WORD.fullmatch(word)), default=None)
    if at is None or len(value) < (12 if _PASSWORD_WORD.search(words[at]) else 16):
        return False
    is_public = (
        any(map(_PUBLIC_WORD.fullmatch, words))
        or any(map(_SUFFIX_WORD.fullmatch, words[at + 1 :]))
        or (at > 0 and words[at] in ("key", "keys") and _OTHER_KEYS.fullmatch(words[at - 1]))
        or (name == "key" and _COMMIT_OR_SHA256.fullmatch(value))
        or _PUBLIC_VALUE.match(value)
    )
    return not is_public and is_random(value)


def is_password(password: str, user: str, host: str) -> bool:
    """Whether the password of a login is a real one, however weak, and no placeholder."""
    if password == user or _REFERENCE.search(password) or _PLACEHOLDER.search(password):
        return False
    if _LOCAL_HOST.fullmatch(host):
        return len(password) >= 12 and is_random(password)
    return not _DEFAULT_PASSWORD.fullmatch(password)


def is_authorization(value: str) -> bool:
    """Whether what follows `Bearer` or `Basic` is a token, or an encoded login."""
    try:
        user, colon, password = base64.b64decode(value, validate=True).decode().partition(":")
    except ValueError:
        colon = ""
    if colon and password and (user + password).isprintable():
        return is_password(password, user, "")
    return len(value) >= 16 and is_random(value)


def _is_wordless(value: str) -> bool:
    pieces = _PIECES.findall(value)
    letters = sum(len(piece) for piece in pieces if not piece.isdigit())
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    # Digits count for less, since dates and versions are full of them.
    numbers = sum(map(str.isdigit, pieces))
    return letters > 0 and in_words < 0.65 * (letters + numbers)
