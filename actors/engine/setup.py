"""All that a battle starts from, checked. It is what the log's header holds."""

import secrets
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import islice
from typing import Annotated, Any

import orjson
from attrs import frozen

from tiltyard.combat import Hooks, read_rules, read_state
from tiltyard.combat.loading.checks import fighter_problems
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.combat.loading.walking import entries
from tiltyard.logs.journal import Json
from tiltyard.logs.older.lines import upgraded
from tiltyard.messages import (
    BadInput,
    BattleState,
    Fighter,
    Problem,
    Rules,
    read,
    to_json,
)
from tiltyard.messages.codec.reading import reader, sound
from tiltyard.messages.copying import copied
from tiltyard.messages.problems import MOST_PROBLEMS
from tiltyard.messages.scalars import Between, Meta, Name, Seed

# Rises with any change to what the engine decides, or to the order of its records.
REVISION = 3

Fighters = Annotated[tuple[Fighter, ...], Between(1, 4096)]


@cache
def library_version() -> str:
    return version("tiltyard")


@lru_cache(maxsize=64)
def _checked(rules: Rules) -> tuple[Rules, bytes]:
    """Rules may have been built by hand, so they are checked: once for all their battles."""
    checked = read_rules(rules)
    return checked, orjson.dumps(to_json(checked))


def roster_problems(fighters: tuple[Fighter, ...], rules: Rules) -> list[Problem]:
    found = (
        problem
        for index, fighter in entries(fighters)
        for problem in fighter_problems(fighter, rules, ("combatants", index))
    )
    problems = list(islice(found, MOST_PROBLEMS + 1))
    if sound(fighters, rules.limits) and sound(most := rules.limits.combatants):
        too_many = Problem(("combatants",), f"has more than `limits.combatants`, {most}")
        problems += [too_many] if len(fighters) > most else []
    return problems


@frozen
class Setup:
    rules: Rules
    combatants: tuple[Fighter, ...]
    seed: int
    id: str
    meta: Any
    _rules_json: bytes
    saved: BattleState | None = None

    @classmethod
    def of(
        cls,
        rules: Rules,
        roster: Iterable[Fighter | Mapping[str, Any]],
        seed: int | None,
        id: str,
        meta: Any = None,
    ) -> "Setup":
        """Without a seed it draws one, so that no player can foresee the dice."""
        if not isinstance(rules, Rules):
            raise TypeError("rules must come from load_rules(path), read_rules(data) or Rules(...)")
        rules, rules_json = _checked(rules)
        problems: list[Problem] = []
        setup = cls(
            rules,
            reader(Fighters)(tuple(roster), ("combatants",), problems),
            reader(Seed)(secrets.randbits(53) if seed is None else seed, ("seed",), problems),
            reader(Name)(id, ("id",), problems),
            reader(Meta)(meta, ("meta",), problems),
            rules_json,
        )
        if problems := problems + roster_problems(setup.combatants, rules):
            raise BadInput(problems)
        return setup

    @classmethod
    def resuming(
        cls, saved: BattleState, seed: int | None = None, id: str | None = None, meta: Any = None
    ) -> "Setup":
        """What is given takes the place of what was saved."""
        rules, rules_json = _checked(saved.rules)
        return cls(
            rules,
            (),
            saved.seed if seed is None else read(Seed, seed, ("seed",)),
            read(Name, id or saved.id, ("id",)),
            saved.meta if meta is None else read(Meta, meta, ("meta",)),
            rules_json,
            saved,
        )

    def first_state(self) -> BattleState:
        state = copied(self.saved) if self.saved else BattleState(id="", seed=0, rules=self.rules)
        state.id, state.seed, state.meta, state.rules = self.id, self.seed, self.meta, self.rules
        return state

    @classmethod
    def from_header(cls, header: Json) -> "Setup":
        if "state" in header:
            return cls.resuming(read_state(header["state"]))
        return cls.of(
            _stored_rules(orjson.dumps(upgraded(header).get("rules"))),
            header["combatants"] if isinstance(header.get("combatants"), list) else (),
            header.get("seed", 0),
            header.get("battle", ""),
            header.get("meta"),
        )

    def header(self) -> Json:
        return {
            "version": library_version(),
            "revision": REVISION,
            "battle": self.id,
            "seed": self.seed,
            **({} if self.meta is None else {"meta": self.meta}),
            "combatants": [to_json(fighter) for fighter in self.combatants],
            "rules": orjson.loads(self._rules_json),
            **({"state": to_json(self.first_state())} if self.saved else {}),
        }

    def check_hooks(self, hooks: Hooks) -> None:
        check_hooks(self.rules, hooks, self.combatants)


@lru_cache(maxsize=64)
def _stored_rules(stored: bytes) -> Rules:
    """Battles that are resumed from their logs share their rules again."""
    return read_rules(orjson.loads(stored))
