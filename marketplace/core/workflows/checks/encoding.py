"""Which of a workflow's files are read as text, and so must be UTF-8."""

import posixpath
from collections.abc import Iterable

from marketplace.core.base import documents
from marketplace.core.base.encoding import check_encoding, check_line_endings
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding
from marketplace.core.workflows.analysis.domain.facts import AgentCall
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path
from marketplace.core.workflows.env_file import EXAMPLE_NAME

_SETTINGS = (EXAMPLE_NAME, ".gitignore", ".dockerignore")
_TEXT = (*CODE, ".md", ".markdown", ".json", *_SETTINGS)
_BY_LINE = (*_SETTINGS, ".sh")


def check_text(files: FileSet, calls: Iterable[AgentCall] = ()) -> list[Finding]:
    """A prompt counts whatever its name, given the calls that read it."""
    prompts = {prompt_path(path) for call in calls for path in call.prompt_files}
    texts = (path for path in files if path in prompts or _is_text(path))
    by_line = (path for path in files if path.lower().endswith(_BY_LINE) or is_dockerfile(path))
    return check_encoding(files, texts) or check_line_endings(files, by_line)


def _is_text(path: str) -> bool:
    name = posixpath.basename(path)
    is_document = documents.is_readme(name) or documents.is_licence(name)
    return name.lower().endswith(_TEXT) or is_document or is_dockerfile(path)
