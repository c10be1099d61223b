"""Why there is no solution, as a chain of who needs what."""

from collections.abc import Iterator

from marketplace.core.base.text import one_line, quoted, shortened
from marketplace.core.base.versions import is_prerelease
from marketplace.core.decks import engines, names
from marketplace.core.decks.constraints import constraint_problem, core, satisfies
from marketplace.core.decks.resolver.problem import Requirement, Unresolvable, Walk

_SHOWN = 8  # rules on a deck, links of a chain, or versions


def explain(walk: Walk, name: str) -> Unresolvable:
    lines = list(_clash(walk, name))
    if fit := walk.best_fit(name):
        retry = Walk(walk.problem, {**walk.decided, name: fit})
        for other in [other for other in retry.clashes if other not in walk.clashes][:1]:
            lines += [f"{fit} would fit, but leads to another clash.", *_clash(retry, other)]
    if any(len(walk.problem.usable[other]) > 1 for other in walk.clashes[name] - {name}):
        lines.append("No other choice of versions avoids this.")
    message = "\n".join(lines)
    if not walk.problem.published[name]:
        return Unresolvable(message, "missing", name, walk.chosen)
    forbidden = any(rule.forbids for rule in walk.rules[name])
    return Unresolvable(message, "conflict" if forbidden else "unsatisfiable", name, walk.chosen)


def give_up(walk: Walk | None, steps: int) -> Unresolvable:
    lines = [f"No solution was found within the limit of {steps:,} steps. Pin some versions."]
    if walk and walk.clashes:
        name = next(iter(walk.clashes))
        lines += [f"The search began with a clash over {_safe(name)}:", *_chains(walk, name)]
    return Unresolvable("\n".join(lines), "too-complex", partial=walk.chosen if walk else None)


def _clash(walk: Walk, name: str) -> Iterator[str]:
    if problem := names.dependency_problem(name):
        yield f"{quoted(name)} {problem}:"
    elif walk.problem.published[name]:
        yield f"No version of {name} can be chosen:"
    else:
        yield f"There is no deck {name}:"
    yield from _chains(walk, name)
    if walk.problem.published[name] and not walk.best_fit(name):
        yield from _near_misses(walk, name)


def _chains(walk: Walk, name: str) -> Iterator[str]:
    """One line for each distinct rule on the deck."""
    distinct: dict[tuple[str, bool], Requirement] = {}
    for rule in walk.rules[name]:
        distinct.setdefault((rule.constraint, rule.forbids), rule)
    # The rules that rule out the best version come first: they are the reason for the clash.
    best = walk.chosen.get(name) or next(iter(walk.problem.usable[name]), None)
    rules = sorted(distinct.values(), key=lambda rule: best is not None and rule.allows(best))
    for rule in rules[:_SHOWN]:
        links = [f"needs {link.parent}" for link in walk.chain(rule) if link.parent][::-1]
        if len(links) > _SHOWN:
            links[2:-2] = [f"leads through {len(links) - 4} more decks to one"]
        verb = "conflicts with" if rule.forbids else "needs"
        links.append(f"{verb} {_safe(rule.name)} {_safe(rule.constraint or '*')}")
        yield f"  {walk.problem.root_label} {', which '.join(links)}"
    if len(rules) > _SHOWN:
        yield f"  and {len(rules) - _SHOWN} more"


def _near_misses(walk: Walk, name: str) -> Iterator[str]:
    problem, rules = walk.problem, walk.rules[name]
    published = problem.published[name]
    for rule in rules:
        if fault := constraint_problem(rule.constraint or "*"):
            yield f"{quoted(rule.constraint)} {fault}."
            return
    if fit := next((c for c in published if problem.fits(c, rules)), None):
        if fit.yanked:
            yield f"{fit} would fit, but it is yanked."
        else:
            needed = _safe(engines.describe(fit.engines))
            yield f"{fit} would fit, but it needs {needed}, and the engine is {problem.engine}."
        return
    more = f" and {len(published) - _SHOWN} more" if len(published) > _SHOWN else ""
    yield f"Its versions are {', '.join(c.version for c in published[:_SHOWN])}{more}."
    for early in (c.version for c in published if is_prerelease(c.version)):
        if all(satisfies(core(early), r.constraint or "*") != r.forbids for r in rules):
            yield f'A prerelease is chosen only if every constraint names one, as "={early}" does.'
            return


def _safe(text: str) -> str:
    return one_line(shortened(text, 140))
