"""Checks on web addresses."""

import ipaddress
import re
from urllib.parse import urlsplit

# Narrow, so that every URL parser finds the same host in it.
HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]+)?")


def url_problem(text: str) -> str | None:
    problem = 'is not an http or https URL. Write it in full, such as "https://example.com/docs"'
    try:
        url = urlsplit(text)
        host, _port = url.hostname, url.port  # reading the port checks it
    except ValueError:
        return problem
    if url.scheme not in ("http", "https") or not host or re.search(r'[<>"^|%]', host):
        return problem
    if not text.isprintable() or re.search(r"[ \\]", text):
        return "holds a space, backslash or invisible character. Remove or percent-encode it"
    return "holds a user name or password. Remove it" if "@" in url.netloc else None


def is_loopback(url: str) -> bool:
    parts = urlsplit(url)
    return bool(HOST.fullmatch(parts.netloc)) and is_loopback_host(parts.hostname or "")


def is_loopback_host(host: str) -> bool:
    """Not a name below localhost, which some resolvers would ask DNS for."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
