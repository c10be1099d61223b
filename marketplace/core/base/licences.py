"""SPDX licence identifiers and expressions."""

import re

from marketplace.core.base.text import nearest

ALL_RIGHTS_RESERVED = "LicenseRef-All-Rights-Reserved"

# Nearly every package uses one of these, and need not wait for the full list to load.
COMMON = (
    *("MIT", "MIT-0", "Apache-2.0", "ISC", "0BSD", "BSD-2-Clause", "BSD-3-Clause", "MPL-2.0"),
    *("GPL-2.0-only", "GPL-2.0-or-later", "GPL-3.0-only", "GPL-3.0-or-later"),
    *("LGPL-3.0-only", "LGPL-3.0-or-later", "AGPL-3.0-only", "AGPL-3.0-or-later"),
    *("Unlicense", "CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0"),
)


def licence_notice(licence: str) -> str:
    """What a reader must be told about a licence. Empty unless all rights are reserved."""
    if licence.strip().lower() != ALL_RIGHTS_RESERVED.lower():
        return ""
    return (
        "All rights reserved: the author has granted no open licence. You may read the code, "
        "but ask the author before you use, change or share it."
    )


def licence_label(licence: str) -> str:
    """For a page. SPDX writes terms that are not on its list as `LicenseRef-Their-Name`."""
    return re.sub(r"(?i)LicenseRef-([\w.-]+)", lambda own: own[1].replace("-", " "), licence)


def licence_problem(text: str) -> str | None:
    if text in (*COMMON, ALL_RIGHTS_RESERVED) or _is_expression(text):
        return None
    # npm's word for "all rights reserved" is one letter away from a public-domain licence.
    candidates = [name for name in COMMON if name != "Unlicense"]
    family = [name for name in candidates if name[:3].lower() == text[:3].lower()]
    suggestion = nearest(text, family or candidates)
    return (
        f'is not an SPDX licence identifier. Use one such as "{suggestion}", '
        'or "LicenseRef-" and a name for terms of your own'
    )


def identifiers(expression: str) -> list[str]:
    """The licences that an expression names, without their exceptions."""
    words = re.findall(r"[\w.+-]+", re.sub(r"(?i)\sWITH\s+[\w.-]+", "", expression))
    return [word for word in words if word.upper() not in ("AND", "OR")]


def _is_expression(text: str) -> bool:
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    try:
        canonicalize_license_expression(text)
    except InvalidLicenseExpression:
        return False
    # The parser takes any white space for a space, and folds the case of other alphabets.
    return text.isascii() and text.isprintable()
