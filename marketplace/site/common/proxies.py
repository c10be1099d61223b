"""Who sent a request, and over what, when proxies stand in between."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from marketplace.site.common.replies import View

Address = IPv4Address | IPv6Address


def trusted_proxies(get_response: View) -> View:
    """Early among the middleware: all that follows reads the address and scheme settled here."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        meta = request.META
        scheme_of(request)
        if proxy := _proxy(request):
            meta["REMOTE_ADDR"] = str(_client(proxy, meta.get("HTTP_X_FORWARDED_FOR", "")))
        return get_response(request)

    return middleware


def scheme_of(request: HttpRequest) -> str:
    """Settles `request.scheme` too, through SECURE_PROXY_SSL_HEADER."""
    meta = request.META
    if "sandmarket.scheme" not in meta:
        said = meta.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip().lower()
        # TLS ends at a proxy. Were one that we do not know taken for plain HTTP, every request
        # would be redirected for ever.
        usual = "https" if settings.SECURE_SSL_REDIRECT else request.scheme
        is_told = said in ("http", "https") and _proxy(request)
        meta["sandmarket.scheme"] = said if is_told else usual
    return str(meta["sandmarket.scheme"])


def parse_address(text: str) -> Address | None:
    """Some proxies add the port, as in `192.0.2.1:80` or `[2001:db8::1]:80`."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _proxy(request: HttpRequest) -> Address | None:
    peer = parse_address(request.META.get("REMOTE_ADDR", "")) if settings.TRUSTED_PROXIES else None
    return peer if peer and _is_trusted(peer) else None


def _client(peer: Address, forwarded_for: str) -> Address:
    """Each proxy appends its own peer. Whatever stands left of the first stranger is hearsay."""
    client = peer
    for hop in map(parse_address, reversed(forwarded_for.split(","))):
        if not hop or not _is_trusted(client):
            break
        client = hop
    return client


def _is_trusted(address: Address) -> bool:
    return any(address in network for network in settings.TRUSTED_PROXIES)
