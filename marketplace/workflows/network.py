"""The network use that `disclosures.networkAccess` must own up to."""

from marketplace.packages import limits
from marketplace.packages.secrets import redact
from marketplace.packages.text import one_line, shortened
from marketplace.workflows.analysis.analyse import Analysis
from marketplace.workflows.analysis.facts import Access


def network_uses(analysis: Analysis) -> list[Access]:
    found = (access for here in analysis.facts.access.values() for access in here)
    return sorted((it for it in found if it.kind == "network"), key=lambda it: it.place)


def network_note(analysis: Analysis) -> str:
    """A first draft of the note, or nothing where the code needs none."""
    uses = dict.fromkeys(one_line(redact(use.detail)) for use in network_uses(analysis))
    note = f"Found in the code: {'; '.join(uses)}." if uses else ""
    return shortened(note, limits.DESCRIPTION_CHARACTERS)
