"""What is legal in the rules, and yet may be a slip."""

from collections.abc import Iterator
from itertools import accumulate, islice

from tiltyard.messages import Condition, MayTarget, Problem, Rules, StackPolicy, To, effects
from tiltyard.messages.problems import MOST_PROBLEMS, Place, nearest, quote

from .walking import all_effects


def notes(rules: Rules) -> list[Problem]:
    return [*_ungranted_tags(rules), *islice(_idle_keys(rules), MOST_PROBLEMS)]


def _idle_keys(rules: Rules) -> Iterator[Problem]:
    """Keys that promise what the defaults beside them undo."""
    for name, ability in rules.abilities.items():
        fired = [effect for marker in ability.markers for effect in marker.effects]
        aimed = any(each.to is To.SINGLE or each.selector for each in fired)
        if ability.may_target is MayTarget.ALLY and fired and not aimed:
            cause = 'no effect reaches the ally that is named; give one `to = "single"`'
            yield Problem(("abilities", name, "may_target"), cause)
    for name, status in rules.statuses.items():
        if status.stack_policy is StackPolicy.STACK and status.max_stack == 1:
            yield Problem(("statuses", name, "max_stack"), "is 1, so a second grant is wasted")


def _ungranted_tags(rules: Rules) -> list[Problem]:
    """Each tag that a condition asks about and nothing in the rules holds, where it is first asked.

    These are no errors, as the host and the roster may grant any tag.
    """
    answered = sorted({query for tag in _held(rules) for query in _queries_met_by(tag)})
    asked: dict[str, list[Place]] = {}
    for place, condition in _conditions(rules):
        for key in ("all", "any", "none") if condition else ():
            for index, tag in enumerate(getattr(condition, key)):
                asked.setdefault(tag, []).append((*place, key, index))
    for tag in answered:
        asked.pop(tag, None)
    return [_note(tag, places, answered) for tag, places in islice(asked.items(), MOST_PROBLEMS)]


def _note(tag: str, places: list[Place], answered: list[str]) -> Problem:
    cause = f"nothing in the rules grants {quote(tag)}"
    if len(places) > 1:
        cause += f" (asked for in {len(places)} places)"
    # Tags of one family look alike, so only a very near one is offered.
    close = nearest(tag, answered, cutoff=0.85)
    advice = f"did you mean {quote(close)}?" if close else "the host or the roster must"
    return Problem(places[0], f"{cause}; {advice}")


def _queries_met_by(tag: str) -> Iterator[str]:
    return accumulate(tag.split("."), "{}.{}".format)


def _held(rules: Rules) -> Iterator[str]:
    for ability in rules.abilities.values():
        yield from ability.holds
    for status in rules.statuses.values():
        yield from status.holds
    yield from (each.tag for _, each in all_effects(rules) if isinstance(each, effects.Hold))


def _conditions(rules: Rules) -> Iterator[tuple[Place, Condition | None]]:
    yield ("gate",), rules.gate
    for name, ability in rules.abilities.items():
        yield ("abilities", name, "requires"), ability.requires
    for place, effect in all_effects(rules):
        yield (*place, "when"), effect.when
