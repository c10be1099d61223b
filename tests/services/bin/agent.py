"""Stands in for every agent's command: gives the reply that the test wrote for the prompt."""

import json
import os
import subprocess
import sys
from pathlib import Path

# For each command: the keys that sign it in, and the line that carries its answer.
AGENTS = {
    "claude": (
        ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"],
        lambda text: {"type": "result", "result": text},
    ),
    "agent": (["CURSOR_API_KEY"], lambda text: {"type": "result", "result": text}),
    "codex": (
        ["CODEX_API_KEY"],
        lambda text: {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
    ),
    "copilot": (
        ["COPILOT_GITHUB_TOKEN"],
        lambda text: {"type": "assistant.message", "data": {"content": text}},
    ),
    "opencode": (
        ["OPENCODE_API_KEY"],
        lambda text: {"type": "text", "part": {"type": "text", "text": text}},
    ),
}


def main(command: str, *arguments: str) -> None:
    folder = Path(os.environ["STAND_INS"])
    keys, answer = AGENTS[command]
    if not any(os.environ.get(key) for key in keys):
        sys.exit(f"{command} is not signed in.")
    prompt = "\n".join([*arguments, sys.stdin.read()])
    model = arguments[arguments.index("-m" if command == "codex" else "--model") + 1]
    with (folder / "replies.json").open() as file:
        own = [(role, cue, turns) for role, name, cue, turns in json.load(file) if name == command]
    role, turns = next((role, turns) for role, cue, turns in own if cue in prompt)
    with (folder / "calls").open("a+") as calls:
        calls.seek(0)
        turn = calls.read().count(f"{command}\0{role}\0")
        calls.write("\0".join([command, role, model, os.environ["HOME"], prompt, "\x1e", ""]))
    script = turns[min(turn, len(turns) - 1)]
    said = subprocess.check_output(["sh", "-ec", script], input=prompt, text=True)
    print(json.dumps(answer(said.strip())))


if __name__ == "__main__":
    main(*sys.argv[1:])
