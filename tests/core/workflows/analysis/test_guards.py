import pytest

from tests.core.workflows.analysis.programs import found

START = "const box = await sc.createSandbox(base); "
NAME = 'const [name = ""] = process.argv.slice(2); '
USE = " box.exec(`rm /${name}`);"


def commands(code):
    return {one["command"] for one in found(START + code)["sandboxCommands"]}


@pytest.mark.parametrize(
    "guard",
    [
        'if (!name) throw new Error("Usage");',
        'if (name === "") { console.error("Usage"); process.exit(1); }',
        r'if (!/^(@\w+\/)?\w+$/.test(name) || other()) throw new Error("Usage");',
        r'const VALID = /^\w+$/; if (!VALID.test(name)) throw new Error("Usage");',
        "if (name.length === 0) process.exit(1);",
        "if (!name.trim()) process.exit(1);",
        'if (!name.startsWith("a")) throw new Error("Usage");',
    ],
)
@pytest.mark.parametrize("use", [USE, f"go(); function go() {{ {USE} }}"])
def test_a_value_that_a_guard_rejects_makes_no_command(guard, use):
    assert commands(NAME + guard + use) == {"rm /…"}


def test_each_side_of_an_if_has_its_own_values():
    code = NAME + "if (name) box.exec(`a ${name}.`); else box.exec(`b ${name}.`);"

    assert commands(code) == {"a ….", "b ….", "b ."}


def test_a_guard_tells_objects_apart():
    code = """const outcome = other ? { ok: true, name: "a" } : { ok: false };
    if (!outcome.ok) throw new Error();
    box.exec(`rm /${outcome.name}`);"""

    assert commands(code) == {"rm /a"}


@pytest.mark.parametrize(
    "code",
    [
        NAME + USE,
        NAME + f"function go() {{ {USE} }} if (name) go(); else go();",
        NAME + USE + "if (!name) throw new Error();",
        NAME + 'if (!name) console.error("Usage");' + USE,
        NAME + "if (name) throw new Error();" + USE,
        NAME + "if (!name && other) throw new Error();" + USE,
        NAME + r"if (!/^\w*$/.test(name)) throw new Error();" + USE,
        NAME + r"if (!/\B/.test(name)) throw new Error();" + USE,
        NAME + "if (other) { if (!name) throw new Error(); }" + USE,
        NAME + "try { if (!name) throw new Error(); } catch {}" + USE,
        NAME + "function check() { if (!name) return; } check();" + USE,
        NAME + f"if (!name) {{ {USE} throw new Error(); }}",
        NAME + "{ const process = { exit() {} }; if (!name) process.exit();" + USE + "}",
        NAME + f'function go() {{ {USE} }} process.on("exit", go); if (!name) throw 1; go();',
        'let name = other ?? "a"; if (!name) throw new Error(); name = "";' + USE,
        'const o = a ? { ok: false, name: "" } : { ok: true, name: "a" };'
        "for (;;) { { if (!o.ok) continue; box.exec(`rm /${o.name}`); } o.ok = true; }",
    ],
)
def test_a_command_that_can_get_past_a_guard_stays(code):
    assert "rm /" in commands(code)
