import pytest

from marketplace.cli.output import print_findings
from marketplace.core.base.findings import error

BODY = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU"
KEY = f"-----BEGIN {'OPENSSH PRIVATE'} KEY-----\n{BODY}\n-----END KEY-----\nlast line\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_no_line_of_a_private_key_is_shown_under_another_finding(tmp_path, capsys, encoding):
    (tmp_path / "main.ts").write_bytes(KEY.encode(encoding))

    print_findings([error("syntax-error", "No.", "main.ts", line) for line in (2, 4)], tmp_path)

    printed = capsys.readouterr().out
    assert BODY not in printed.replace("\\x00", "")
    assert "4 | last line" in printed
