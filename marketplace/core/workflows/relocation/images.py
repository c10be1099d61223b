"""Giving a moved workflow's containers an image of their own."""

import re
from collections.abc import Iterator

from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    children,
    part,
    spelling,
    written,
)
from marketplace.core.workflows.relocation.code import Source
from marketplace.core.workflows.relocation.move import Move

_ENGINES = ("docker", "podman")
_MODULE = re.compile(r".+/sandboxes/(docker|podman)")


def image_name(name: str) -> str:
    return f"sandcastle-{name}:local"


def name_images(move: Move, source: Source) -> bool:
    """Adds `imageName` to each container that has none. Returns whether there was any."""
    option, added = f'imageName: "{image_name(move.name)}"', False

    def insert(byte: int, text: str) -> None:
        move.insert(source.text.path, source.offset(byte), text)

    for factory in _factories(move, source):
        arguments = part(factory.parent, "arguments")
        if not arguments or part(factory.parent, "function") != factory:
            reason = f"{written(factory)} is passed on, so its image cannot be named"
            move.refuse(factory.place, reason)
            continue
        options = next(iter(children(arguments)), None)
        if options is None:
            insert(arguments.start_byte + 1, f"{{ {option} }}")
        elif options.type != "object":
            insert(options.start_byte, f"{{ {option}, ...")
            insert(options.end_byte, " }")
        elif given := [it for it in children(options) if _key(it) == "imageName"]:
            value = part(given[-1], "value")
            if not value or not re.fullmatch(r"process\.env\.\w+", written(value)):
                continue
            insert(value.end_byte, f' ?? "{image_name(move.name)}"')
        else:
            insert(options.start_byte + 1, f" {option}{',' if children(options) else ' '}")
        added = True
    return added


def _key(member: Node) -> str:
    return spelling(part(member, "key") or member)


def _factories(move: Move, source: Source) -> Iterator[Node]:
    """Each use of Sandcastle's `docker` or `podman`, under whatever name it was imported."""
    for string in source.of_type("string"):
        if not _MODULE.fullmatch(spelling(string)):
            continue
        statement = string.parent
        while statement and statement.type in ("arguments", "call_expression", "await_expression"):
            statement = statement.parent
        if not statement or statement.type not in ("import_statement", "variable_declarator"):
            move.refuse(string.place, "a sandbox is passed on, so its image cannot be named")
            continue
        for local, is_module in _bindings(part(statement, "name") or children(statement)[0]):
            for use in source.names[local]:
                parent = use.parent
                is_binding = statement.start_byte <= use.start_byte < statement.end_byte
                if is_binding or use.type == "property_identifier" or not parent:
                    continue
                if is_module and written(part(parent, "property")) in _ENGINES:
                    yield parent
                elif parent.type not in ("type_query", "nested_type_identifier"):
                    yield use


def _bindings(node: Node) -> Iterator[tuple[str, bool]]:
    """The local names of the factories, and of the whole module."""
    if node.type == "identifier":
        yield written(node), True
    elif node.type in ("import_clause", "namespace_import", "named_imports", "object_pattern"):
        for child in children(node):
            yield from _bindings(child)
    elif written(part(node, "name") or part(node, "key") or node) in _ENGINES:
        yield (
            written(part(node, "alias") or part(node, "value") or part(node, "name") or node),
            False,
        )
