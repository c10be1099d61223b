"""What a check finds in a package, and the errors that stop a command."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Literal["error", "warning"]
    code: str
    message: str  # what is wrong, and how to mend it
    file: str | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)

    def __str__(self) -> str:
        heading = f"{self.severity}[{self.code}]: {self.message}"
        return f"{self.place}: {heading}" if self.place else heading


def error(code: str, message: str, file: str | None = None, line: int | None = None) -> Finding:
    return Finding("error", code, message, file, line)


def warning(code: str, message: str, file: str | None = None, line: int | None = None) -> Finding:
    return Finding("warning", code, message, file, line)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def report(findings: list[Finding]) -> dict[str, Any]:
    """The JSON that `validate --json` prints and the server's refusals carry."""
    return {"ok": not has_errors(findings), "findings": [asdict(finding) for finding in findings]}


class InvalidPackage(Exception):
    """The package has errors. Carries every finding, warnings included."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(str(finding) for finding in findings))
        self.findings = findings

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.findings,)


class Failure(Exception):
    """Why a command cannot go on, and what to do about it. The command line prints it, exit 1."""
