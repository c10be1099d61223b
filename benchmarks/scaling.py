"""Analysis, archives and resolution: ten times the input, against ten smaller ones."""

# mypy: allow-untyped-calls

import io
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare, timed
from marketplace.core.base.archives import pack, unpack
from marketplace.core.base.files import File, FileSet
from marketplace.core.check import check_upload
from marketplace.core.decks.resolver import Candidate, resolve
from tests.builders import workflow_files

FACTOR, RUNS = 10, 7
TARGET = 0.75  # "about" ten times: up to 13
PEER = f"{FACTOR} times the cost of a tenth"

Job = Callable[[], object]


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    works: dict[str, tuple[Callable[[Generator, int], Job], int]] = {
        "Analysing {} modules": (_analysing_modules, 200),
        "Analysing {} functions in one file": (_analysing_functions, 1_000),
        "Packing {} files": (_packing, 1_000),
        "Unpacking {} files": (_unpacking, 1_000),
        "Resolving {} decks": (_resolving, 2_000),
    }
    for name, (prepare, size) in works.items():
        # Not one, ten times over, which would stay in the processor's cache.
        small = [prepare(generator, size // FACTOR) for _ in range(FACTOR)]
        large = prepare(generator, size)
        sides = {"small": _side(small), "large": _side([large])}
        times = compare(sides, range(RUNS), warm_up=[0])
        work = name.format(f"{size:,}")
        yield Row(f"{work}: time", PEER, times["large"], times["small"], TARGET)
        heaps = _peak(large), FACTOR * _peak(small[0])
        yield Row(f"{work}: Python's heap", PEER, *heaps, TARGET, "MB")


def _side(jobs: list[Job]) -> Side[int]:
    return timed(lambda _: [job() for job in jobs])


def _peak(job: Job) -> float:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _function(generator: Generator, number: int) -> str:
    return (
        f"export function step{number}(items: string[]) {{\n"
        f'  const notes = ["{generator.text(3)}"];\n'
        f"  for (const item of items) if (item) notes.push(`${{item}}: {generator.text(4)}`);\n"
        '  return notes.join(", ");\n'
        "}\n"
    )


def _analysing(modules: dict[str, str], preamble: str, steps: int) -> Job:
    main = workflow_files()[".sandcastle/main.ts"].text
    calls = "".join(f'console.log(step{n}(["a", "b"]));\n' for n in range(steps))
    files = workflow_files({**modules, ".sandcastle/main.ts": preamble + main + calls})
    assert check_upload(files).analysis
    return partial(check_upload, files)


def _analysing_modules(generator: Generator, count: int) -> Job:
    modules = {f".sandcastle/step{n}.ts": _function(generator, n) for n in range(count)}
    imports = "".join(f'import {{ step{n} }} from "./step{n}.ts";\n' for n in range(count))
    return _analysing(modules, imports, count)


def _analysing_functions(generator: Generator, count: int) -> Job:
    return _analysing({}, "".join(_function(generator, n) for n in range(count)), count)


def _files(generator: Generator, count: int) -> FileSet:
    return {f"{n % 10}/{n}.md": File(generator.text(400).encode()) for n in range(count)}


def _packing(generator: Generator, count: int) -> Job:
    return partial(pack, _files(generator, count))


def _unpacking(generator: Generator, count: int) -> Job:
    packed = pack(_files(generator, count))
    return lambda: unpack(io.BytesIO(packed))


def _resolving(generator: Generator, count: int) -> Job:
    """A tree of decks. Each has five versions, and requires one more deck across the tree."""
    names = [f"@bench/deck{n}" for n in range(count)]
    registry = {}
    for n, name in enumerate(names):
        needed = names[2 * n + 1 : 2 * n + 3]
        needed += [generator.rng.choice(names[n + 1 :])] if n + 1 < count else []
        requires = dict.fromkeys(needed, "^1.1.0")
        registry[name] = [Candidate(name, f"1.{minor}.0", requires) for minor in range(5)]

    def job() -> None:
        chosen = resolve({names[0]: "*"}, lambda wanted: {name: registry[name] for name in wanted})
        assert len(chosen) == count

    return job
