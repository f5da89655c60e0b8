"""`tiltyard demo`: a whole battle between bots, told as it goes."""

from typing import Annotated

import trio
import typer

from tiltyard.actors import HostFailure, open_battle
from tiltyard.combat import bundled_rules
from tiltyard.examples.skirmish import ROSTER, fight
from tiltyard.logs import Json, Teller
from tiltyard.messages import explain

from ..console import say
from ..options import LogOption

_TOLD = frozenset({"activation", "buffer", "interrupt", "damage", "effect", "death", "battle"})
_MOMENTS = {
    ("ended", "preempted"): "takeover",
    ("interrupt", "interrupted"): "interrupt",
    ("animation", "stale_action"): "late finish",
    ("grant", "at_max_stack"): "wasted grant",
}


def demo(
    seed: Annotated[int, typer.Option(help="Decides the dice and the bots' whims.")] = 1,
    log: LogOption = None,
) -> None:
    """Fight a battle between bots, and tell what was decided and why."""
    trio.run(_play, seed, log)
    if log:
        say(("Step through it: ", "dim"), f"tiltyard inspect {log} --out battle.html")


async def _play(seed: int, log: LogOption) -> None:
    narrator = _Narrator()
    taps = [narrator.untold.append]
    failures: list[HostFailure] = []  # such as a closed pipe
    async with open_battle(
        bundled_rules(),
        ROSTER,
        seed=seed,
        id="demo",
        log=log,
        taps=taps,
        on_failure=failures.append,
    ) as battle:
        battle.watch(lambda _: narrator.catch_up())
        await fight(battle, seed)
    if failures:
        raise failures[0].error


class _Narrator:
    """Tells the decisions that a player would notice. The log has the bookkeeping as well."""

    def __init__(self) -> None:
        self._teller = Teller()
        self._settling = False
        self.untold: list[Json] = []

    def catch_up(self) -> None:
        while self.untold:
            self._tell(self.untold.pop(0))

    def _tell(self, record: Json) -> None:
        teller = self._teller
        match record:
            case {"event": "roster", "fighter": {"health": health, "side": side}}:
                self._line(record, f"{teller.sentence(record)} ({side}, health {health})")
            case {"event": "input", "do": "press", "who": who, "ability": button}:
                say(
                    (f"{record['tick']:>5}  ", "dim"),
                    (f"{teller.name(who)} presses {button}", "bold"),
                )
            case {"event": "settlement", "breakdown": breakdown}:
                self._settling = False
                say((f"{record['tick']:>5}  ", "dim"), (f"Round {record['round']}", "bold yellow"))
                for line in teller.breakdown(breakdown):
                    say(" " * 9, (line, "yellow"))
            case {"event": "settlement"}:
                self._settling = True
            case {"event": event, "reason": reason}:
                moment = _MOMENTS.get((event, reason))
                if reason == "started" and "button" in record:
                    moment = "combo"
                if moment or event == "death" or (event in _TOLD and not self._settling):
                    self._line(record, teller.sentence(record), moment)

    def _line(self, record: Json, sentence: str, moment: str | None = None) -> None:
        if record.get("terms"):
            sentence += f" [{self._teller.terms(record)}]"
        style = "red" if explain(record["event"], record["reason"]).refuses else "cyan"
        say(
            (f"{record['tick']:>5}    ", "dim"),
            (f"{record['reason']:<20}", style),
            sentence,
            (f"  <- {moment}" if moment else "", "bold magenta"),
        )
