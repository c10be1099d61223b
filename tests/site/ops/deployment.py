"""The Dockerfile and compose.yaml, read so that their commands can run without Docker."""

import json
import re
from pathlib import Path

from ruamel.yaml import YAML

CHECKOUT = Path(__file__).parents[3]


def stages():
    """Each stage of the Dockerfile, as pairs of an instruction and the rest of its line."""
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ")
    stages = re.split(r"(?m)^FROM .*$", text)[1:]
    return [re.findall(r"(?m)^([A-Z]+) +(.*)$", stage) for stage in stages]


def image_command(instruction):
    """That of CMD or HEALTHCHECK."""
    [line] = [rest for word, rest in stages()[-1] if word == instruction]
    return json.loads(line[line.index("[") :])


def services(dot_env):
    def value_of(found):
        name, operator, fallback = found.groups()
        return dot_env[name] if operator == "?" else dot_env.get(name, fallback)

    text = re.sub(r"\$\{(\w+):([-?])(.*?)\}", value_of, (CHECKOUT / "compose.yaml").read_text())
    found = YAML(typ="safe", pure=True).load(text)["services"]
    for service in found.values():
        pairs = service.get("environment", {}).items()
        service["environment"] = {name: value or dot_env.get(name, "") for name, value in pairs}
        service["environment"] = {k: v for k, v in service["environment"].items() if v}
    return found


def localised(words, replacements):
    """Only addresses and folders differ from a container's."""
    pattern = re.compile("|".join(map(re.escape, replacements)))
    return [pattern.sub(lambda found: str(replacements[found[0]]), word) for word in words]
