"""The order in which agents run: what follows what, what fans out, and what repeats."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from marketplace.core.base import limits
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine

T = TypeVar("T")
R = TypeVar("R")

_MAX_COMMANDS = 5000
_Aside = tuple[tuple[str, ...], tuple[str, ...] | None]


class Command(NamedTuple):
    text: str
    place: SourceLine
    is_hook: bool


class Moment(NamedTuple):
    """When a command runs. A loop is the list of its first steps, which grows as it is read."""

    position: int  # how many steps came before
    after: tuple[str, ...]
    loops: list[list[str]]  # those around it
    opens: list[list[str]]  # those of them that had run no agent yet


@dataclass
class Flow:
    """Steps are roles. A step that may be skipped is drawn as taken, to keep diagrams plain."""

    steps: list[str] = field(default_factory=list)  # every visit, in order
    edges: dict[tuple[str, str], bool] = field(default_factory=dict)  # true where a loop closes
    fanned_out: set[str] = field(default_factory=set)
    commands: dict[tuple[Command, int], Moment] = field(default_factory=dict)  # by position
    last: tuple[str, ...] = ()
    parked: tuple[str, ...] = ()  # the last steps of branches that returned early
    _resumed: tuple[str, ...] | None = None  # where the last such branch had started
    _left_at: tuple[str, ...] | None = None  # where the last step left running had started
    _broken: list[tuple[str, ...]] = field(default_factory=list)  # the last steps at each `break`
    _entries: list[tuple[tuple[str, ...], list[str]]] = field(default_factory=list)

    def visit(self, roles: Iterable[str]) -> None:
        roles = _merged(roles)
        for role in roles:
            self.steps.append(role)
            self._join(self.last, role, loop=False)
            for before, first_steps in self._entries:
                if before is self.last and role not in first_steps:
                    first_steps.append(role)
        self.last = roles

    def add_command(self, text: str, place: SourceLine, *, is_hook: bool = False) -> None:
        """Commands are no steps: they are only placed among them."""
        key = (Command(text, place, is_hook), len(self.steps))
        if key not in self.commands and len(self.commands) < _MAX_COMMANDS:
            loops = [first_steps for _, first_steps in self._entries]
            opens = [first_steps for before, first_steps in self._entries if before is self.last]
            self.commands[key] = Moment(len(self.steps), self.last, loops, opens)

    def branches(
        self, options: Iterable[T], take: Callable[[T], R], *, together: bool = False
    ) -> list[R]:
        """Takes each option from the same step. A role in several that run `together` fans out."""
        before, results = self.last, []
        ends: list[str] = []
        visited: set[str] = set()
        for option in options:
            self.last, start = before, len(self.steps)
            results.append(take(option))
            if len(self.steps) > start:
                ends += self.last if self.last is not before else ()
                roles = set(self.steps[start:])
                self.fanned_out |= roles & visited if together else set()
                visited |= roles
        self.last = _merged(ends) if ends else before
        return results

    def park(self, before: tuple[str, ...]) -> None:
        """The branch that started at `before` leaves its function or loop."""
        if self.last is not before:
            self.parked = _merged(self.parked + self.last)
            self.last = self._resumed = before

    def break_out(self, before: tuple[str, ...]) -> None:
        """The branch that started at `before` goes on after its loop or switch."""
        self._broken.append(self.last)
        self.last = before

    @contextmanager
    def breakable(self, *, endless: bool = False) -> Iterator[None]:
        outer, before, self._broken = self._broken, self.last, []
        yield
        if exits := [role for last in self._broken if last is not before for role in last]:
            runs_out = not endless and self.last is not before
            self.last = _merged([*(self.last if runs_out else ()), *exits])
        self._broken = outer

    def wait_for(self, roles: tuple[str, ...]) -> None:
        """Steps that were started and left to run now end, beside whatever ran since."""
        if roles:
            self.last = _merged(roles + (() if self.last is self._left_at else self.last))

    def leave_running(self, before: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
        """The next step does not wait for the last. Gives all that are now running."""
        self.fanned_out.update(set(others) & set(self.last))
        running = _merged(others + self.last)
        self.last = self._left_at = before
        return running

    def set_aside(self) -> _Aside:
        """A body begins. Gives what was parked outside it, for `rejoin`."""
        outer, self.parked = self.parked, ()
        return outer, self._resumed

    def rejoin(self, outside: _Aside) -> None:
        """A body ends, and with it the branches that left it early."""
        if self.parked:
            self.last = _merged(self.parked + (() if self.last is self._resumed else self.last))
        self.parked, self._resumed = outside

    @contextmanager
    def rejoining(self) -> Iterator[None]:
        outside = self.set_aside()
        yield
        self.rejoin(outside)

    @contextmanager
    def loop(self) -> Iterator[None]:
        first_steps: list[str] = []
        self._entries.append((self.last, first_steps))
        with self.rejoining():
            yield
        self._entries.pop()
        for role in first_steps[: limits.GRAPH_NODES]:
            if role not in self.fanned_out or role not in self.last:
                self._join(self.last, role, loop=True)

    def return_to(self, step: int) -> None:
        """A function calls itself, and so starts again."""
        for role in self.steps[step : step + 1]:
            self._join(self.last, role, loop=False)

    def fan_out(self, since: int) -> None:
        self.fanned_out.update(self.steps[since:])

    def _join(self, sources: tuple[str, ...], target: str, loop: bool) -> None:
        for source in sources:
            if (loop or source != target) and len(self.edges) < limits.GRAPH_EDGES:
                self.edges.setdefault((source, target), loop)


def _merged(roles: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(roles))[: limits.GRAPH_NODES]
