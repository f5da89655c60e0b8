"""Where the books begin: with a header's rules, or with the state that a battle was saved in."""

from fractions import Fraction

from tiltyard.messages.codec.upgrading import upgraded_state
from tiltyard.messages.state import key_for

from ..journal import Json
from ..older.lines import upgraded
from . import clocks, commands, instances, open_turns, statuses, tags
from .books import CombatantBook, Granted
from .model import Invariant, Model
from .rulebook import ability_of, read_rules


def opened(record: Json, header: Json) -> Model:
    """New books, for a header or for the record with which another engine takes the battle up."""
    model = Model()
    start = upgraded_state(record["state"]) if "state" in record else upgraded(header)
    read_rules(model, start["rules"])
    if "state" in record:
        _restore(model, start, record["seq"])
    return model


def check_handover(model: Model, record: Json, taken_up: Model) -> None:
    """Unless records are set aside, the next engine goes on from what they add up to."""
    if record["rest"] == record["seq"] and "state" in record:
        told, said = _standing(model), _standing(taken_up)
        for who in sorted(told.keys() | said.keys()):
            if told.get(who) != said.get(who):
                message = (
                    f"it goes on with {who} as {said.get(who)}; the records say {told.get(who)}"
                )
                taken_up.fail(Invariant.SNAPSHOT_AGREES, record, message)


def _standing(model: Model) -> dict[int, Json]:
    return {
        number: {
            "health": who.health,
            "resources": who.resources,
            "layers": {each.number: each.stacks for each in who.statuses.values()},
        }
        for number, who in model.combatants.items()
        if number not in model.leaving
    }


def _restore(model: Model, state: Json, seq: int) -> None:
    """What is owed from before the save is owed by the record `seq`, which has the state."""
    referee, record = state["referee"], {"seq": seq, "tick": state["tick"]}
    model.tick, model.over = state["tick"], "outcome" in state
    model.reordered, model.rolls = True, referee["rolls"]
    model.sides, facts = set(referee["sides"]), state["ids"]["facts"]
    model.fact_ids = {key_for(each["command"]["id"]) for each in facts["latest"]}
    model.fact_ids.update(*(page["lines"] for page in facts["pages"]))
    model.planned = set(map(int, referee["plans"]))
    model.facts = {each["attribution"]["input"]: set() for each in referee["facts"]}
    if turn := referee.get("open_turn"):
        open_turns.restore(model, turn | record | {"seq": turn["cause"]})
    for each in referee["delayed"]:
        clocks.postpone(model, each["cause"], each["due"], each["landing"], record)
    for number, member in state["members"].items():
        _restore_member(model, member, record | {"who": int(number)})
    saved = (each for owned in state["pool"]["owned"].values() for each in owned.values())
    for each in sorted(saved, key=lambda each: each["number"]):
        _restore_status(model, each, state, record)
    for number, member in state["members"].items():
        for hold in member["combatant"]["holds"]:
            tags.take(model, record | hold | {"who": int(number)})
            model.pay(("edge", int(number), hold["tag"]))
        who = model.combatants[int(number)]
        who.published = set(who.sources)


def _restore_member(model: Model, member: Json, record: Json) -> None:
    saved, bridge = member["combatant"], member["bridge"]
    numbers = saved["health"], dict(saved["resources"]), dict(saved["attributes"])
    who = model.combatants[record["who"]] = CombatantBook(
        model.rules, saved["fighter"], *numbers, summoner=saved.get("summoner")
    )
    who.added, who.action, who.rolls = dict(saved["added"]), saved["action"], saved["rolls"]
    who.share = Fraction(*saved["share"]) if "share" in saved else None
    who.revived = saved.get("revived", 0)
    who.dead = who.gone = not saved["alive"]
    who.shown, who.transitions = bridge["shown"], bridge["transitions"]
    who.sources = {tag: {None: None} for tag in saved["fixed"]}
    for unit, table in ("tick", saved["cooldowns"]), ("round", saved["round_cooldowns"]):
        who.cooldowns |= {(group, unit): (at["ready"], at["full"]) for group, at in table.items()}
    running = (*saved["finishing"].values(), *saved["running"].values())
    for each in sorted(running, key=lambda each: each["action"]):
        start = record | each | {"ability": each["name"], "tick": each["started"]}
        ability = ability_of(each["name"], each["ability"])
        instance = instances.begin(model, start, ability, each["stem"])
        instance.landed = each["landed"]
        instance.early = {instance.cues[place][0] for place in each["early"]}
        instance.listeners = {name for name, listens in each["listeners"].items() if listens}
        for name, _ in instance.cues[: instance.landed]:
            instance.window = instances.PHASES.get(name or "", instance.window)
        instances.owe_cue(model, instance, record)
    if queued := member["buffer"].get("queued"):
        who.queued[queued["input"]] = queued["ability"], queued["priority"]
        model.unresolved.add(queued["input"])
        ends = who.running[member["buffer"]["window"]["action"]].ends
        commands.owe_verdict(model, queued["input"], record, ends)


def _restore_status(model: Model, saved: Json, state: Json, record: Json) -> None:
    number, owner = saved["number"], saved["owner"]
    about = saved["name"], saved["definition"], saved["created"], state["tick"], saved["stacks"]
    instance = Granted(number, owner, *about, saved.get("remaining"), saved.get("until"))
    instance.by, instance.duration = saved["origin"]["by"], saved.get("duration")
    instance.latest, instance.caster_then = saved.get("taunt", 0), saved["origin"]["caster"]
    instance.owner_then = saved.get("owner_then", {})
    instance.magnitude, instance.values = saved["magnitude"], saved["values"]
    instance.absorbed = state["members"][str(owner)]["combatant"]["absorbed"].get(str(number), 0)
    for place, use in state["referee"]["triggers"].get(str(number), {}).items():
        instance.fired[int(place)] = use["times"], use["ready"]
    statuses.add(model, instance)
    if instance.until is not None:
        clocks.owe_expiry(model, instance, record)
    if not model.combatants[owner].dead:
        clocks.owe_payout(model, instance, record)
