"""Sandcastle's options."""

from marketplace.workflows.analysis import heap
from marketplace.workflows.analysis.machine import Machine
from marketplace.workflows.analysis.syntax import Site
from marketplace.workflows.analysis.values import Object, Value, origin_of


def read_env(m: Machine, options: Value, at: Site) -> None:
    for env in m.member(tuple(atom for atom in options if isinstance(atom, Object)), "env", at):
        if isinstance(env, Object) and m.reached:
            for name in heap.keys(m, env)[0]:
                m.facts.passed_env.setdefault(name, origin_of(env, at.place, name))
