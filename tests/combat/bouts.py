"""Tiny battles in game words, for tests of one rule each."""

import json
import tomllib

from kit import Fight
from seams import Trickle

from tiltyard.combat import read_rules, read_state
from tiltyard.logs.invariants import Checker
from tiltyard.messages import commands, to_json
from tiltyard.messages.codec.reading import reader

HERO, GOBLIN, THIRD, FOURTH = 1, 2, 3, 4


def effect(do, **keys):
    """`if_` is the key `if`."""
    return {"do": do} | {key.rstrip("_"): value for key, value in keys.items()}


def damage(amount, **keys):
    return effect("damage", amount=amount, **keys)


def heal(amount, **keys):
    return effect("heal", amount=amount, **keys)


def grant(status, **keys):
    return effect("grant", status=status, **keys)


def remove(status, **keys):
    return effect("remove", status=status, **keys)


def fighter(name, side, *wears, **keys):
    """It joins with the statuses that it `wears`."""
    return {"name": name, "side": side, "on_spawn": [grant(each) for each in wears]} | keys


def hero(*wears, **keys):
    return fighter("hero", "hero", *wears, **keys)


def goblin(*wears, **keys):
    return fighter("goblin", "enemy", *wears, **keys)


def press(ability, who=HERO, **keys):
    return {"do": "press", "ability": ability, "who": who} | keys


def apply(*effects, by=HERO, **keys):
    return {"do": "apply", "effects": list(effects), "who": by} | keys


def command(step):
    problems = []
    found = reader(commands.Order | commands.Wait)(step, (), problems)
    assert problems == []
    return found


def _outcome(fight, groups):
    answers = [[each.reason for each in fight.send_together(*group)] for group in groups]
    return answers, [fight.view(who) for who in fight.combatants], fight.outcome


class Bout(Fight):
    """A hero and a goblin, unless a roster is given. Only the host ends it, unless the rules say.

    `script` has each group of commands that was sent.
    """

    def __init__(self, toml="", *roster):
        self.script = []
        self.opening = read_rules({"victory": "host"} | tomllib.loads(toml))
        self.roster = roster or (hero(), goblin())
        super().__init__(self.opening, self.roster)

    def together(self, *steps):
        self.script.append([command(step) for step in steps])
        return [answer.reason for answer in self.send_together(*self.script[-1])]

    def do(self, do, **keys):
        [reason] = self.together({"do": do} | keys)
        return reason

    def press(self, *what, **keys):
        return self.do(**press(*what, **keys))

    def apply(self, *effects, **keys):
        return self.do(**apply(*effects, **keys))

    def give(self, *statuses, to=HERO, by=None):
        self.apply(*map(grant, statuses), by=by or to, target=to)

    def wait(self, ticks):
        self.do("wait", ticks=ticks)

    def settle(self, rounds=1):
        for _ in range(rounds):
            self.do("settle")

    def health(self, who):
        return self.view(who).health

    def healths(self):
        return [self.health(who) for who in self.combatants]

    def attribute(self, name, who=HERO):
        return self.view(who).attributes[name]

    def statuses(self, who):
        return [(line.status, line.stacks, line.remaining) for line in self.view(who).statuses]

    def told(self, event, *fields, **matching):
        """These fields of each record that matches: a tuple of several, or the one by itself."""
        rows = [tuple(map(each.get, fields)) for each in self.log.find(event, **matching)]
        return rows if len(fields) > 1 else [value for (value,) in rows]

    def check_invariants(self):
        checker = Checker()
        assert [each for record in self.log for each in checker.feed(record)] == []

    def check_saved_at_every_step(self):
        straight = Fight(self.opening, self.roster)
        for group in self.script:
            saved = read_state(json.loads(json.dumps(to_json(straight.save()))))
            restored, before = Fight(saved, None), len(straight.log)
            straight.send_together(*group)
            restored.send_together(*group)
            assert [each for each in restored.log if "actor" in each] == straight.log[before:]

    def check_in_other_orders(self):
        """The promise is for inputs that are sent one at a time."""
        singly = [[each] for group in self.script for each in group]
        usual = _outcome(Fight(self.opening, self.roster), singly)
        for seed in range(2):
            assert _outcome(Fight(self.opening, self.roster, seam=Trickle(seed)), singly) == usual
