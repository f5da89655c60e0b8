"""A client's copy of the state, kept by events alone."""

import json

import attrs

from tiltyard.actors.visibility import Projection, visible_state


def plain(value):
    return json.loads(json.dumps(value, default=lambda each: attrs.asdict(each, recurse=False)))


class Follower:
    """It applies the `changes` of each event, as docs/protocol.md says to."""

    def __init__(self, snapshot):
        self.round, self.you = snapshot["round"], snapshot["you"]
        self.combatants = {str(each.pop("who")): each for each in snapshot["combatants"]}
        del self.you["buttons"]
        for each in self.combatants.values():
            del each["action"]
            for line in each["statuses"]:
                line["remaining"] = line["remaining"] if line["ends"] is None else None

    def apply(self, event):
        changes = event.get("changes", {})
        self.you |= event.get("you", {})
        self.round = changes.get("round", self.round)
        for who, changed in changes.get("combatants", {}).items():
            if changed is None:
                del self.combatants[who]
            else:
                self.combatants[who] = self.combatants.get(who, {}) | changed

    def pass_time(self, tick):
        pass


class Mirror:
    """It goes by the fields of each kind of event, as clients from before `changes` do."""

    def __init__(self, snapshot):
        self.tick, self.round, self.you = snapshot["tick"], snapshot["round"], snapshot["you"]
        self.combatants = {each["who"]: each for each in snapshot["combatants"]}
        del self.you["buttons"]
        for each in self.combatants.values():
            del each["action"]
            for line in each["statuses"]:
                del line["ends"]

    def pass_time(self, tick):
        for line in self._statuses("ticks"):
            line["remaining"] = max(0, line["remaining"] - (tick - self.tick))
        self.tick = tick

    def apply(self, event):
        self.pass_time(event["tick"])
        self.you |= event.get("you", {})
        match event:
            case {"event": "settlement", "reason": "settled"}:
                self.round += 1
            case {"event": "decay"}:
                for line in self._statuses("settlements"):
                    line["remaining"] -= 1
            case {"event": "reload"}:
                for who, table in event["attributes"].items():
                    self.combatants[int(who)]["attributes"] = table
            case {"event": "roster", "reason": "joined", "who": who, "fighter": fighter}:
                self.combatants[who] = fighter | {
                    "who": who,
                    "running": [],
                    "tags": [],
                    "statuses": [],
                }
            case {"event": "roster", "reason": "left", "who": who}:
                del self.combatants[who]
            case {"who": who} if who in self.combatants:
                self._change(self.combatants[who], event)

    def _change(self, it, event):
        statuses = {each["instance"]: each for each in it["statuses"]}
        it["health"] = event.get("health", it["health"])
        match event:
            case {"event": "activation", "reason": "started"}:
                keys = "action", "ability", "target", "clip", "timeline"
                it["running"].append({key: event.get(key) for key in keys})
                self.you["resources"] |= event.get("after", {})
            case {"event": "ended", "action": action}:
                it["running"] = [each for each in it["running"] if each["action"] != action]
            case {"event": "tag", "tag": tag, "reason": reason}:
                assert (tag in it["tags"]) == (reason == "lost")
                it["tags"] = sorted({*it["tags"]} ^ {tag})
            case {"event": "damage", "shields": shields}:
                for each in shields:
                    line = statuses[each["instance"]]
                    line["absorbed"] = (line["absorbed"] or 0) + each["value"]
            case {"event": "grant" | "layer", "instance": instance}:
                line = statuses.setdefault(instance, {})
                keys = "status", "instance", "stacks", "value", "remaining", "clock"
                line |= {key: event[key] for key in keys if key in event}
                if event["event"] == "grant" and event["reason"] != "stacked":
                    line["absorbed"] = None
            case {"event": "status_removed", "instance": instance}:
                del statuses[instance]
            case {"event": "countdown", "instances": instances}:
                for instance in instances:
                    statuses[instance]["remaining"] -= 1
            case {"event": "resource", "reason": "changed", "name": name, "after": after}:
                self.you["resources"][name] = after
            case {"event": "attribute", "name": name, "after": after}:
                own = self.you["attributes"] if it["who"] == self.you["who"] else {}
                for table in (it["attributes"], own):
                    if name in table:
                        table[name] = after
                if name == "max_health":
                    it[name] = after
        it["statuses"] = list(statuses.values())

    def _statuses(self, clock):
        everyone = self.combatants.values()
        return [line for each in everyone for line in each["statuses"] if line["clock"] == clock]


class Viewers:
    """A mirror for each combatant of a battle, and every event that it has been sent."""

    def __init__(self, battle):
        self.battle = battle
        self.mirrors = {who: self._fresh(who) for who in battle.combatants}
        self._followers = {who: self._fresh(who, Follower) for who in battle.combatants}
        self.events = {who: [] for who in self.mirrors}
        self._unapplied = []
        self._projection = Projection(battle.save())
        battle.watch(self._unapplied.extend)

    def check(self):
        """Apply what has happened, and compare each mirror with a fresh snapshot."""
        for who, events in self._projection.events(self._unapplied, self.mirrors).items():
            self.events[who] += plain(events)
            if who in self.battle.combatants:
                for mirror in (self.mirrors[who], self._followers[who]):
                    for event in plain(events):
                        mirror.apply(event)
                    mirror.pass_time(self.battle.tick)
                    assert vars(mirror) == vars(self._fresh(who, type(mirror)))
        self._unapplied.clear()

    def _fresh(self, who, kind=Mirror):
        return kind(plain(visible_state(self.battle, who)))
