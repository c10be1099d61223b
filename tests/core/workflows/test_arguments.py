import pytest

from marketplace.core.base.files import File
from marketplace.core.workflows.analysis.host.arguments import find_arguments
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.usage import usage

MAIN = ".sandcastle/main.mts"
ARGV = "const args = process.argv.slice(2);"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("const specPath = process.argv[2];", "SPEC_PATH"),
        ("const target = Number(process.argv[2] ?? 80);", "[TARGET]"),
        ("const label = process.argv[2]; if (label) use(label);", "[LABEL]"),
        ('const task = process.argv.slice(2).join(" ");', "TASK"),
        ('const [name = "", version = "latest"] = process.argv.slice(2);', "NAME [VERSION]"),
        ("const [, , issue, ...files] = process.argv;", "ISSUE FILES..."),
        ("const languages = process.argv.slice(2);", "LANGUAGES..."),
        ('const merge = process.argv.includes("--merge");', "[--merge]"),
        (ARGV + 'if (args[0] === "--limit") n = args[++i];', "[--limit LIMIT]"),
        (
            'parseArgs({ options: { base: { type: "string" }, "dry-run": { type: "boolean" } } });',
            "[--base BASE] [--dry-run]",
        ),
        (ARGV + 'throw Error("Usage: npx tsx .sandcastle/main.mts A [B] first");', "A [B]"),
        (ARGV + "throw Error('Usage: sandmarket run demo -- \"TASK\"');", "TASK"),
        (ARGV + "log(`Usage: npm run go -- <the file> [--max <n>]\nMORE`);", "THE_FILE [--max N]"),
        (ARGV + 'log("usage: main.mts --issue <number>");', "--issue NUMBER"),
        (ARGV + "log('Usage: main.mts \"$(rm -r x); `id`\"');", "RM_R_X_ID"),
        ('// Usage: npx tsx main.mts TASK\nexec("git", ["--force"]);', ""),
        ("// const x = process.argv[2]\nconst self = process.argv[1];", ""),
    ],
)
def test_the_arguments_that_code_reveals(code, expected):
    found = find_arguments(Program({MAIN: File(code.encode())}, MAIN), [])
    assert usage(argument._asdict() for argument in found) == expected
