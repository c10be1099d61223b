"""Which of a workflow's files are read as text, and so must be UTF-8."""

import posixpath
from collections.abc import Iterable

from marketplace.core.base import documents
from marketplace.core.base.encoding import check_encoding
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding
from marketplace.core.workflows.analysis.domain.facts import AgentCall
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path
from marketplace.core.workflows.env_file import EXAMPLE_NAME

_TEXT = (*CODE, ".md", ".markdown", ".json", EXAMPLE_NAME, ".gitignore", ".dockerignore")


def check_text(files: FileSet, calls: Iterable[AgentCall] = ()) -> list[Finding]:
    """A prompt counts whatever its name, given the calls that read it."""
    prompts = {prompt_path(path) for call in calls for path in call.prompt_files}
    return check_encoding(files, (path for path in files if path in prompts or _is_text(path)))


def _is_text(path: str) -> bool:
    name = posixpath.basename(path)
    is_document = documents.is_readme(name) or documents.is_licence(name)
    return name.lower().endswith(_TEXT) or is_document or is_dockerfile(path)
