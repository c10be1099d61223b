"""Classes and their instances."""

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap, members
from marketplace.core.workflows.analysis.functions import new_function
from marketplace.core.workflows.analysis.literals import define_method
from marketplace.core.workflows.analysis.machine import Machine, new_scope
from marketplace.core.workflows.analysis.syntax import Site, children, has_keyword, part, spelling
from marketplace.core.workflows.analysis.values import (
    Arguments,
    Frame,
    Function,
    Object,
    Scope,
    Value,
)

CLASSES = ("class", "class_declaration", "abstract_class_declaration")


def new_class(m: Machine, node: Node, scope: Scope) -> Value:
    at, body = Site(scope.script, node), part(node, "body") or node
    clauses = [c for one in children(node) if one.type == "class_heritage" for c in children(one)]
    extended = [m.evaluate(part(c, "value"), scope) for c in clauses if c.type == "extends_clause"]
    parents = m.union(extended, at)
    made = new_function(m, node, scope)
    inner = made.scope = new_scope(body, scope, Frame((made,), parents))
    inner.names.props[spelling(part(node, "name"))] = (made,)
    made.inherits = parents
    made.prototype = Object(at, body.id)
    made.prototype.inherits = m.member(parents, "prototype", at)
    made.props["prototype"] = (made.prototype,)
    for entry in children(body):
        if entry.type == "method_definition":
            holder = made if has_keyword(entry, "static") else made.prototype
            define_method(m, holder, entry, inner)
    for entry in children(body):
        if entry.type == "class_static_block":
            m.evaluate(part(entry, "body"), inner)
        elif entry.type == "public_field_definition" and has_keyword(entry, "static"):
            _set_field(m, made, entry, inner)
    entries = [*children(node), *children(body), *(c for e in children(body) for c in children(e))]
    for decorator in (entry for entry in entries if entry.type == "decorator"):
        m.evaluate(decorator, inner)
        m.lose((made,), at)
    if "then" in made.prototype.props:
        m.lose((made,), at)
    if "buildPrintCommand" in made.prototype.props:
        m.gap("a hand-made agent, which can run any command", at)
    return (made,)


def construct(m: Machine, maker: Function, arguments: Arguments, at: Site) -> Value:
    instance = Object(at, at.node.id)
    instance.inherits = m.member((maker,), "prototype", at)
    returned = m.call((maker,), arguments, at, (instance,))
    if maker.lost:
        m.lose((instance,), at)
    return (instance, *(atom for atom in returned if isinstance(atom, Object)))


def initialise(m: Machine, made: Function, arguments: Arguments, at: Site, this: Value) -> Value:
    """What `new` and `super()` do to an instance."""
    assert made.prototype
    made.called = True
    if sum(call[0] is made for call in m.stack) > 1:
        m.lose((made, *arguments.atoms, *this), at)
        return ()
    this = this or (Object(made.site, made.origin, inherits=(made.prototype,)),)
    frame = Frame(this, made.inherits, first_step=len(m.flow.steps))
    m.stack.append((made, arguments, frame))
    scope = new_scope(made.site.node, made.scope, frame)
    for entry in children(part(made.site.node, "body")):
        if entry.type == "public_field_definition" and not has_keyword(entry, "static"):
            for instance in (atom for atom in this if isinstance(atom, Object)):
                _set_field(m, instance, entry, scope)
    result = m.call(made.prototype.props.get("constructor", made.inherits), arguments, at, this)
    m.stack.pop()
    return result


def _set_field(m: Machine, holder: Object, node: Node, scope: Scope) -> None:
    value = m.evaluate(part(node, "value"), scope)
    for key in members.key_names(m, part(node, "name"), scope):
        heap.write(m, holder, key, value, Site(scope.script, node))
