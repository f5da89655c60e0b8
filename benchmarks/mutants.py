"""How many of a seeded sample of cosmic-ray's mutants the tests kill, and chaos alone.

uv run --with cosmic-ray --with coverage python benchmarks/mutants.py FOLDER --seed 3

FOLDER gets a copy of the tree, and each result as it comes. The same command goes on from there.
Each survivor of the tests is listed until `mutant_labels.toml` says whether it changes behaviour.
"""

import argparse
import ast
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from math import inf
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import mutant_trials as trials
from coverage import CoverageData

ROOT = Path(__file__).parents[1]
PACKAGES = ("messages", "combat", "logs", "actors", "client", "examples", "cli")
# Each trial is forked from a process that has these already. None imports what is mutated.
PRELOADED = (
    "cosmic_ray.cli coverage hypothesis.strategies pytest pytest_trio trio typer tiltyard.messages "
    "tiltyard.logs tiltyard.logs.invariants tiltyard.logs.state"
)
LABELS = Path(__file__).with_name("mutant_labels.toml")
READING = ("combat/loading/", "combat/expressions/")
SHARDS = 12
FORKS = multiprocessing.get_context("forkserver")


def freeze(folder: Path) -> None:
    """`tiltyard` is a namespace package, so whichever folder is first on the path supplies it."""
    tree, links = folder / "tree", folder / "links/tiltyard"
    if not links.exists():
        for name in (*PACKAGES, "tests", "docs", "benchmarks"):
            shutil.copytree(ROOT / name, tree / name, ignore=shutil.ignore_patterns("__pycache__"))
        for file in (*ROOT.glob("*.md"), ROOT / "pyproject.toml"):
            shutil.copy(file, tree)
        subprocess.run([sys.executable, "-m", "compileall", "-q", *PACKAGES], cwd=tree, check=True)
        links.mkdir(parents=True)
        for name in PACKAGES:
            (links / name).symlink_to(tree / name)
    os.environ["PYTHONPATH"] = str(links.parent)
    sys.path.insert(0, str(links.parent))
    FORKS.set_forkserver_preload(PRELOADED.split())


def population(folder: Path) -> list[dict]:
    """Every mutant, less those inside type annotations."""
    tree, dump = folder / "tree", folder / "population.jsonl"
    if not dump.exists():
        config = f"[cosmic-ray]\nmodule-path = {json.dumps(trials.MUTATED)}\n"
        (tree / "mutate.toml").write_text(config)
        tool = [sys.executable, "-m", "cosmic_ray.cli"]
        subprocess.run([*tool, "init", "mutate.toml", "mutate.sqlite"], cwd=tree, check=True)
        dump.write_bytes(subprocess.check_output([*tool, "dump", "mutate.sqlite"], cwd=tree))
    found = [json.loads(line)[0]["mutations"][0] for line in dump.read_text().splitlines()]
    spans = {path: annotations(tree / path) for path in {each["module_path"] for each in found}}
    return sorted(
        (
            each
            for each in found
            if not any(
                start <= each["start_pos"] < end for start, end in spans[each["module_path"]]
            )
        ),
        key=name_of,
    )


def annotations(path: Path) -> list[tuple[list[int], list[int]]]:
    nodes = ast.walk(ast.parse(path.read_text()))
    found = (getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes)
    return [([n.lineno, n.col_offset], [n.end_lineno, n.end_col_offset]) for n in found if n]


def name_of(mutant: dict) -> str:
    operator = mutant["operator_name"].removeprefix("core/")
    return f"{mutant['module_path']} {operator} {mutant['occurrence']}"


def statement(source: str, line: int) -> range:
    """Coverage may put a statement's work on any of its lines. Of a block, this is the head."""
    heads = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.stmt) and n.lineno <= line]
    node = max(heads, key=lambda each: each.lineno)
    last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
    return range(node.lineno, last + 1) if line <= last else range(line, line + 1)


def compiles(file: Path) -> bool:
    try:
        compile(file.read_text(), file, "exec")
    except SyntaxError:
        return False
    return True


@contextmanager
def copy_of_the_code(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=folder) as code:
        for name in ("combat", "actors"):
            shutil.copytree(folder / "tree" / name, Path(code, "tiltyard", name))
        yield Path(code)


def failure(folder: Path, code: Path, trial: Callable[..., object], *arguments) -> str | None:
    """What the trial was doing if it failed."""
    (code / "doing").write_text("starting")
    process = FORKS.Process(target=trials.enter, args=(folder / "tree", code, trial, *arguments))
    process.start()
    process.join()
    # An exit code is not to be trusted: a `start` in another thread may have taken it.
    doing = (code / "doing").read_text()
    return None if doing == trials.PASSED else doing or "something"


def survey(folder: Path, trial: Callable[..., object], name: str, *arguments) -> Path:
    """Measure the unmutated code, unless that has been done."""
    lines, done = folder / f"{name}.coverage", folder / f"{name}.output"
    if not done.exists():
        lines.unlink(missing_ok=True)
        with copy_of_the_code(folder) as code:
            if failed := failure(folder, code, trial, lines, *arguments):
                sys.exit(f"The unmutated code fails: {failed}\n{(code / 'output').read_text()}")
            shutil.copy(code / "output", done)
    return lines


def runners(surveys: list[Path]) -> dict[str, dict[int, set[str]]]:
    """For each file and line, who runs it. The name is empty outside any test."""
    found: dict[str, dict[int, set[str]]] = {}
    for data in map(CoverageData, surveys):
        data.read()
        for path in data.measured_files():
            by_line = found.setdefault(path.rpartition("/tiltyard/")[2], {})
            for line, names in data.contexts_by_lineno(path).items():
                by_line.setdefault(line, set()).update(names)
    return found


class Judge:
    def __init__(self, folder: Path, pool: ThreadPoolExecutor) -> None:
        self.folder, tree = folder, folder / "tree"
        files = sorted(str(each.relative_to(tree)) for each in tree.glob("tests/**/test_*.py"))
        files = [each for each in files if not each.startswith(trials.LEFT_OUT)]

        def shard(number: int) -> Path:
            costs, own = folder / f"costs-{number}.json", files[number::SHARDS]
            return survey(folder, trials.survey_tests, f"tests-{number}", costs, own)

        played = pool.submit(survey, folder, trials.survey_chaos, "chaos")
        self.tested = runners(list(pool.map(shard, range(SHARDS))))
        self.played = runners([played.result()])
        self.costs: dict[str, float] = {}
        for each in folder.glob("costs-*.json"):
            self.costs |= json.loads(each.read_text())

    def tests_of(self, path: str, lines: range, seconds: float) -> dict[str, float]:
        """Cheapest first. What runs on import may matter to any test, so those follow."""
        by_line = self.tested.get(path, {})
        near = {test for line in lines for test in by_line.get(line, ())}
        of_the_file = set().union(*by_line.values())
        ranked = sorted(
            (test for test in self.costs if test in near or "" in near),
            key=lambda test: (test not in near, test not in of_the_file, self.costs[test]),
        )
        spent = accumulate(map(self.costs.get, ranked))
        return {t: self.costs[t] for t, s in zip(ranked, spent, strict=True) if s <= seconds}

    def __call__(self, mutant: dict, seconds: float, earlier: dict | None = None) -> dict:
        folder, path, line = self.folder, mutant["module_path"], mutant["start_pos"][0]
        source = (folder / "tree" / path).read_text()
        lines = statement(source, line)
        with copy_of_the_code(folder) as code:
            file = code / "tiltyard" / path
            how = mutant["operator_name"], mutant["occurrence"]
            failure(folder, code, trials.apply, path, *how)
            if file.read_text() == source:
                raise RuntimeError(f"{name_of(mutant)}: {(code / 'output').read_text()}")
            tests = failure(folder, code, trials.tests, self.tests_of(path, lines, seconds))
            if earlier:
                return earlier | {"tests": tests, "every_test": True}
            played = any(each in self.played.get(path, ()) for each in lines)
            return {
                "mutant": name_of(mutant),
                "line": line,
                "was": source.splitlines()[line - 1].strip(),
                "is": file.read_text().splitlines()[line - 1].strip(),
                "compiles": compiles(file),
                "tests": tests,
                "chaos": failure(folder, code, trials.chaos) if played else None,
                "played": played,
            }


def report(results: list[dict], labels: dict[str, dict]) -> None:
    print(f"Left out, as no Python: {sum(not each['compiles'] for each in results)}")
    results = [each for each in results if each["compiles"]]
    for each in results:
        if not (each["tests"] or each["chaos"] or each["mutant"] in labels):
            print(f"No label: {each['mutant']}, line {each['line']}: {each['is']}")
    print(
        "| Code | Mutants | Equivalent | Killed by the tests | By chaos alone |\n"
        + "|---" * 5
        + "|"
    )
    reading = [each for each in results if each["mutant"].startswith(READING)]
    rest = [each for each in results if each not in reading]
    for name, part in ("Loading and expressions", reading), ("The rest", rest), ("All", results):
        changing = [each for each in part if not is_equivalent(each, labels)]
        kills = (sum(bool(each[by]) for each in changing) for by in ("tests", "chaos"))
        cells = (f"{n} of {len(changing)} ({n / max(1, len(changing)):.1%})" for n in kills)
        print("|", " | ".join((name, str(len(part)), str(len(part) - len(changing)), *cells)), "|")


def is_equivalent(result: dict, labels: dict[str, dict]) -> bool:
    killed = result["tests"] or result["chaos"]
    return not killed and "equivalent" in labels.get(result["mutant"], {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=6, help="of tests, at a first try")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    folder = options.folder.resolve()
    freeze(folder)
    path = folder / f"results-{options.seed}.jsonl"
    path.touch()
    results = {each["mutant"]: each for each in map(json.loads, path.read_text().splitlines())}

    def keep(tries: list[Future]) -> None:
        for result in map(Future.result, as_completed(tries)):
            results[result["mutant"]] = result
            with path.open("a") as file:
                print(json.dumps(result), file=file)

    with ExitStack() as stack:
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        found = pool.submit(population, folder)
        judge, everything = Judge(folder, pool), found.result()
        Random(options.seed).shuffle(everything)
        sample = {name_of(each): each for each in everything[: options.sample]}
        print(f"{len(everything):,} mutants, and {len(judge.costs):,} tests that pass", flush=True)
        new = (each for name, each in sample.items() if name not in results)
        keep([pool.submit(judge, each, options.seconds) for each in new])
        # Only a survivor that is known to change behaviour is worth every test of its line.
        labels = tomllib.loads(LABELS.read_text())
        again = [
            each
            for each in map(results.get, sample)
            if not (each["tests"] or "every_test" in each)
            and (each["chaos"] or "changes" in labels.get(each["mutant"], {}))
        ]
        keep([pool.submit(judge, sample[each["mutant"]], inf, each) for each in again])
    report([results[name] for name in sample], labels)


if __name__ == "__main__":
    main()
