"""The network use that `disclosures.networkAccess` is there to describe."""

import re
from typing import NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.syntax import Place

_CLIENT = re.compile(r"(?:^|[\s;&|(])(?:curl|wget|ssh|scp|sftp|nc)\s")


class NetworkUse(NamedTuple):
    detail: str
    place: Place
    is_sure: bool  # the code itself connects; a command's words or a shared network only suggest it


def network_uses(analysis: Analysis) -> list[NetworkUse]:
    access = [one for here in analysis.facts.access.values() for one in here]
    commands = [
        *((one.detail, one.place) for one in access if one.kind == "process"),
        *((hook.command, hook.place) for hook in analysis.facts.hooks),
        *((block.command, Place(block.file, block.line)) for block in analysis.blocks),
    ]
    return [
        *(
            NetworkUse(one.detail, one.place, not one.detail.endswith("the host's network"))
            for one in access
            if one.kind == "network"
        ),
        *(NetworkUse(text, place, False) for text, place in commands if _CLIENT.search(text)),
    ]


def network_note(analysis: Analysis) -> str:
    """A first draft of the note, or nothing where the code needs none."""
    uses = dict.fromkeys(one_line(redact(use.detail)) for use in network_uses(analysis))
    note = f"Found in the code: {'; '.join(uses)}." if uses else ""
    return shortened(note, limits.DESCRIPTION_CHARACTERS)
