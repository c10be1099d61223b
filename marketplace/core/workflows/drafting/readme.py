"""The README that `init` writes. Its last line lets `init` tell that nobody has edited it."""

import hashlib
import re

from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.drafting.listing import listed
from marketplace.core.workflows.drafting.manifest import SET_BY_CODE
from marketplace.core.workflows.drafting.practices import find_practices
from marketplace.core.workflows.summary import Json

# Markdown shows no link definition.
_MARK = "[//]: # (sandmarket init rewrites this file until you edit it. Checksum {})"
_MARKED = re.compile(r"\[//\]: # \(sandmarket init .* ([0-9a-f]{8})\)")


def draft_readme(manifest: Json, analysis: Analysis) -> str:
    agents = [f"- **{a['role']}**: {a['provider']}, `{a['model']}`" for a in manifest["agents"]]
    supplied = (it for it in manifest["env"] if it.get("description") != SET_BY_CODE)
    names = ", ".join(f"`{variable['name']}`" for variable in supplied)
    practices = listed(practice.phrase for practice in find_practices(analysis))
    sections = [
        f"# {manifest['name']}",
        manifest["description"],
        *(("## Agents", "\n".join(agents)) if agents else ()),
        *((f"The prompts ask for {practices}.",) if practices else ()),
        "## Running it",
        *((f"It uses these variables: {names}.",) if names else ()),
        f"Once you have added it to your project:\n\n    sandmarket run {manifest['slug']}",
    ]
    text = "\n\n".join(map(str, sections))
    return f"{text}\n\n{_MARK.format(_checksum(text))}\n"


def is_unedited(readme: str) -> bool:
    text, _, last = readme.rstrip().rpartition("\n")
    return bool((mark := _MARKED.fullmatch(last)) and mark[1] == _checksum(text))


def _checksum(text: str) -> str:
    """Git and formatters change line ends and spacing, which is no edit."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:8]
