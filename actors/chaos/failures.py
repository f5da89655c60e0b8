"""A violation and the case that repeats it, which can be told as a story or saved as a file."""

import os
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Unpack

import orjson
import trio
from attrs import evolve, field, frozen

from tiltyard.combat.loading.files import bad_file, read_text
from tiltyard.logs import Teller, printable
from tiltyard.logs.invariants import Violation
from tiltyard.logs.journal import Json
from tiltyard.messages import BadInput, Rules, read, to_json
from tiltyard.messages.scalars import Text

from ..engine.setup import Fighters
from .cases import Case, Run, Step
from .games import Game, HostCode
from .running import run_case

FORMAT = 3  # 1 had no properties. Up to 2, some messages had other names.
_LAST_DECISIONS = 20


@frozen(kw_only=True)
class _Saved:
    """The file without its `chaos_format`. `invariant` is the one to report if several fail."""

    invariant: Text
    case: Case
    combatants: Fighters
    rules: Rules


@frozen
class Failure:
    """A `violation`, and the smallest `case` found that repeats it."""

    game: Game = field(repr=False)
    case: Case
    violation: Violation
    records: list[Json] = field(repr=False)

    @classmethod
    def of(cls, game: Game, run: Run) -> "Failure":
        return cls(game, run.case, run.violations[0], run.records)

    def story(self) -> list[str]:
        """What broke, the inputs, how delivery strayed, and the decisions that led up to it."""
        case, violation, teller = self.case, self.violation, Teller()
        told = [
            f"  t{record['tick']:<4} {record['seq']:>4}  {teller.sentence(record)}"
            for record in self.records[1 : violation.seq + 1]
            if record["event"] not in ("input", "delivery", "footer")
            and (record["event"] != "snapshot" or record["seq"] == violation.seq)
        ]
        delivery = [f"  {name} is held back; turns: {n}" for name, n in case.delays.items()]
        if case.cancel_at:
            delivery.append(f"  The battle is cancelled at turn {case.cancel_at}.")
        lines = [
            f"{violation.invariant} fails at record {violation.seq}: {violation.message}",
            "Inputs, one at a time:" if case.goes_one_at_a_time() else "Inputs:",
            *(_spelt(step, teller) for step in case.steps),
            "Delivery:",
            *(delivery or ["  In the usual order."]),
            "Last decisions:",
            *told[-_LAST_DECISIONS:],
        ]
        return [printable(line) for line in lines]

    def save(self, folder: str | os.PathLike[str] = ".") -> Path:
        """Write the file that `repeat` takes. Its name comes from its content."""
        saved = _Saved(
            invariant=self.violation.invariant,
            case=self.case,
            combatants=self.game.fighters,
            rules=self.game.rules,
        )
        content = orjson.dumps(
            {"chaos_format": FORMAT, **to_json(saved)},
            option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE,
        )
        path = Path(folder) / f"chaos-{sha256(content).hexdigest()[:12]}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def write_log(self, path: str | os.PathLike[str]) -> None:
        """Run it again into a new log file, for `tiltyard why` and `tiltyard inspect`."""
        trio.run(run_case, self.game, self.case, path)


class ChaosFailure(AssertionError):
    """A violation, told as its story."""


def _spelt(step: Step, teller: Teller) -> str:
    fields = {key: value for key, value in to_json(step.input).items() if value is not False}
    ending = " (together with the next)" if step.with_next else ""
    return f"  {step.number:>3}  {teller.step(fields)}{ending}"


def repeat(path: str | os.PathLike[str], **code: Unpack[HostCode]) -> Failure | None:
    """Run a saved failure again, with the host code that it needs. None if it now passes.

    Files of earlier releases load too, but a delay does nothing if the engine no longer sends its
    message.
    """
    try:
        saved = _load(Path(path))
        game = Game(saved.rules, saved.combatants, **code)
        run = trio.run(run_case, game, saved.case)
    except BadInput as refused:
        raise BadInput(evolve(each, file=str(path)) for each in refused.problems) from None
    if not run.violations:
        return None
    same = [each for each in run.violations if each.invariant == saved.invariant]
    return Failure.of(game, evolve(run, violations=same or run.violations))


def _load(path: Path) -> _Saved:
    try:
        data = orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise bad_file(path, f"is not valid JSON: {error}") from None
    found = data.pop("chaos_format", None) if isinstance(data, dict) else None
    if type(found) is not int or found < 1:
        raise bad_file(path, "is not a saved chaos failure: it has no `chaos_format`")
    if found > FORMAT:
        raise bad_file(path, f"has format {found}, and this tiltyard reads up to {FORMAT}")
    saved: _Saved = read(_Saved, data)
    if found < FORMAT:
        return evolve(saved, case=evolve(saved.case, delays=dict(_renamed(saved.case.delays))))
    return saved


def _renamed(delays: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Update the message names in a file of format 1 or 2.

    `PoolRemove` became `ChangeStatuses` for a dispel, but not for other removals. A name does not
    say which it was, so the delay is kept under both.
    """
    for name, turns in delays.items():
        name = re.sub(r"/Fire\b", "/Landing", name).replace("/AskRemove", "/ChangeStatuses")
        yield name, turns
        yield name.replace("/PoolRemove", "/ChangeStatuses"), turns
