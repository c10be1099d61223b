"""Whether shadcn would write a workflow's files as they were published."""

from marketplace.core.base.files import FileSet
from marketplace.core.base.limits import MIB

LARGEST_ITEM = MIB


def shadcn_obstacle(installed: FileSet) -> str:
    """Why shadcn cannot install these files, or "". Its items are text, with no file modes."""
    if sum(len(file.content) for file in installed.values()) > LARGEST_ITEM:
        return f"its files come to more than {LARGEST_ITEM // MIB} MiB"
    for path, file in sorted(installed.items()):
        if file.executable or not file.content:
            return f"{path} is {'executable' if file.content else 'empty'}"
        try:
            file.content.decode()
        except UnicodeDecodeError:
            return f"{path} is not text"
    return ""
