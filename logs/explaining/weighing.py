"""What a decision weighed, in words: its track, its rule, both sides, and a hit's arithmetic."""

from collections.abc import Iterator

from ..journal import Json
from ..telling import Teller

TRACKS = {
    "activation": "direct activation",
    "buffer": "input window",
    "interrupt": "forced interrupt",
}

# fmt: off
RULES = {
    ("activation", "started"):
        "A press starts if it passes every check: priority, tags, health, cost, cooldown, target.",
    ("activation", "priority_blocked"):
        "A running ability blocks a press if its priority is above 0 and at least the newcomer's.",
    ("activation", "tags_blocked"):
        "An ability starts only while its owner's tags meet its `requires`.",
    ("activation", "health_blocked"):
        "An ability starts only while its owner's health meets its `requires`.",
    ("activation", "cannot_afford"): "An ability starts only if its whole cost can be paid.",
    ("activation", "on_cooldown"): "An ability starts only if a charge of it is ready.",
    ("activation", "bad_target"):
        "A named target must be in the battle, alive, and on a side that the ability may name.",
    ("buffer", "buffered"): "In the window, an equal or lower press is queued if no other is.",
    ("buffer", "first_input_wins"):
        "In the window, an equal or lower press does not displace one that is queued.",
    ("buffer", "higher_cancels"):
        "In the window, a higher press cancels the current ability and is queued.",
    ("buffer", "post_window_cancels"):
        "After the window, any press cancels the current ability and is queued.",
    ("buffer", "replaced_queued"):
        "While a cancel is under way, a press that outranks the queued one takes its place.",
    ("buffer", "replacement_refused"):
        "While a cancel is under way, only a press that outranks the queued one is taken.",
    ("buffer", "cannot_start"):
        "Nothing is cancelled or displaced for a press that could not start when it was made.",
    ("buffer", "released"):
        "When the current ability ends, the queued press goes to direct activation, once.",
    ("buffer", "dropped"):
        "A queued press is dropped if another displaces it, or its owner or the battle is gone.",
    ("interrupt", "interrupted"):
        "An interrupt ends an ability whose priority is in its range and at most its strength.",
    ("interrupt", "out_of_range"): "An interrupt spares a priority outside its range.",
    ("interrupt", "too_weak"): "An interrupt spares a priority above its strength.",
}
# fmt: on


def sides(decision: Json, teller: Teller) -> Iterator[str]:
    """Each comparison that was made."""
    match decision:
        case {"event": "activation", "reason": "started", "ability": ability}:
            yield f"{ability}, priority {decision['priority']}, against no blocker"
            for name, had in decision.get("before", {}).items():
                yield f"{name} {had} before, {decision.get('after', {}).get(name)} after"
        case {"event": "buffer", "ability": ability, "against": rival}:
            theirs = f"{rival}, priority {decision['against_priority']}"
            yield f"{ability}, priority {decision['priority']}, against {theirs}"
        case {"event": "interrupt", "ability": str(ability), "priority": priority}:
            low, high, strength = (decision[key] for key in ("min", "max", "strength"))
            reach = f"range {low or 0} to {'any' if high is None else high}"
            force = f"strength {'unlimited' if strength is None else strength}"
            yield f"{ability}, priority {priority}, against {reach}, {force}"
        case {"reason": "stale_action", "action": action, "running": running}:
            yield f"action {action} against the running {', '.join(map(str, running)) or 'none'}"
        case {"reason": "at_max_stack", "stacks_before": stacks, "max_stack": cap}:
            yield f"{stacks} layers against a cap of {cap}"
        case {"event": "turn", "passed_over": passed_over}:
            for ability, blockers in passed_over.items():
                yield from (f"{ability}: {teller.blocker(each)}" for each in blockers)
    yield from filter(None, map(teller.blocker, decision.get("blockers", ())))


def terms(decision: Json, teller: Teller, hook: str | None) -> Iterator[str]:
    """Each term of a hit, or each line of a round. `hook` names the host's damage formula."""
    match decision:
        case {"event": "settlement", "breakdown": breakdown}:
            yield from teller.breakdown(breakdown)
        case {"event": "damage", "reason": "dealt"}:
            yield from _hit(decision, teller, hook)


def _hit(hit: Json, teller: Teller, hook: str | None) -> Iterator[str]:
    terms = hit["terms"]

    def behind(modifies: str, unit: str) -> str:
        found = [m for m in terms["statuses"] if (m["modifies"], m["unit"]) == (modifies, unit)]
        clamped = unit == "percent" and sum(each["value"] for each in found) != terms[modifies]
        listed = ", ".join(map(teller.modifier, found)) + (", clamped" if clamped else "")
        return f" ({listed})" if found else ""

    base, flat, output, defence = (terms[key] for key in ("base", "flat", "output", "defence"))
    yield f"base {base}, of {teller.name(hit['by'])}'s {hit['via']}"
    yield f"flat output {flat:+}{behind('output', 'flat')}"
    yield f"output {output:+}%{behind('output', 'percent')}"
    yield f"defence {defence:+}%{behind('defence', 'percent')}"
    roll = f"the d20 shows {terms['die']}, so {'halved' if terms['halved'] else 'not halved'}"
    yield f"armour {terms['armour']}{behind('armour', 'ac')}: {roll if terms['die'] else 'no roll'}"
    if hook:
        yield f"the host's formula {hook} makes that {hit['amount']}"
    else:
        product = f"{max(0, base + flat)} x {100 + output}% x {100 + defence}%"
        yield f"{product}{' / 2' if terms['halved'] else ''} = {hit['amount']}, rounded down"
    yield from (f"{each['status']} absorbs {each['value']}" for each in hit.get("shields", ()))
