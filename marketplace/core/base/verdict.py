"""The end of a check: put the findings in order, and stop if any is an error."""

from dataclasses import replace

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding, InvalidPackage, has_errors, warning
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened


def warnings_or_raise(findings: list[Finding]) -> tuple[Finding, ...]:
    if has_errors(findings):
        raise refusal(findings)
    return tuple(_presentable(findings))


def refusal(findings: list[Finding]) -> InvalidPackage:
    return InvalidPackage(_presentable(findings))


def _presentable(findings: list[Finding]) -> list[Finding]:
    """Each finding once, in reading order. Past the limit, warnings are the first to go."""
    errors_first = sorted(dict.fromkeys(findings), key=lambda f: f.severity != "error")
    kept = sorted(errors_first[: limits.FINDINGS], key=lambda f: (f.file or "", f.line or 0))
    if left_out := len(errors_first) - len(kept):
        message = f"{left_out:,} more findings are not shown. Mend these, then check again."
        kept.append(warning("too-many-findings", message))
    return [
        replace(
            f,
            message=redact(f.message),
            file=f.file and one_line(shortened(redact(f.file), limits.PATH_CHARACTERS)),
        )
        for f in kept
    ]
