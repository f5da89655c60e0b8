"""What a decision rested on: the earlier decisions that put each blocker and each term there.

A record's `cause` leads only to what asked for the decision. Nothing links it to what stood in its
way. So each claim names a part of the state, and the state's provenance gives the record that set
that part.
"""

from collections.abc import Iterable, Iterator

from tiltyard.messages import Reason, To, effects
from tiltyard.messages import decisions as d

from ..entries import Entry, given
from ..state import Aspect, Subject
from ..wording.blockers import blocked_in, compare_blocker
from ..wording.hits import modifier, usual_terms
from .attributes import Attributes
from .causes import chain, effects_fired, firing, is_casters
from .explainer import Explainer, Statement
from .reads import traced_reads

MOST_STATUSES = 8  # how many statuses one story traces back to their grants
_MEETS_QUEUED = (Reason.FIRST_INPUT_WINS, Reason.REPLACEMENT_REFUSED, Reason.REPLACED_QUEUED)


class Claims:
    """The claims behind one decision. `explainer` holds the state just before that decision."""

    def __init__(self, explainer: Explainer, entry: Entry) -> None:
        self._explainer = explainer
        self._names = explainer.names
        self._entry = entry
        self._who = entry.who or 0
        self._name = explainer.names.name(entry.who)

    def __iter__(self) -> Iterator[Statement]:
        rivals = [
            rival
            for blocked in blocked_in(self._entry)
            for comparison in compare_blocker(blocked, self._names)
            for rival in comparison.rivals
        ]
        claims = (
            *self._of_refusal(),
            *self._of_decision(),
            *map(self._explainer.about, rivals),
            *self._of_statuses(),
            *traced_reads(self._explainer, self._entry),
        )
        # Drop repeats. Two instances of a status have the same text, so compare the records too.
        return iter({(c.text, *(e.seq for e in c.entries)): c for c in claims}.values())

    def _of_refusal(self) -> Iterator[Statement]:
        """Claims for the reasons that many events share, such as `dead` and `battle_over`."""
        entry, explainer = self._entry, self._explainer
        if entry.reason in (Reason.DEAD, Reason.ALIVE, Reason.UNKNOWN_COMBATANT):
            yield explainer.about(Subject(self._who, Aspect.LIFE))
        elif entry.reason is Reason.BATTLE_OVER:
            yield explainer.about(Subject(0, Aspect.OUTCOME))
        elif entry.reason is Reason.STALE_ACTION:
            instance = Subject(self._who, Aspect.ABILITY, entry.action)
            ended = explainer.entries(explainer.known.removed_by(instance))
            unlogged = "was not running" if explainer.log.header.state else "had never started"
            state = "had already ended" if ended else unlogged
            yield Statement(f"{self._name}'s action {entry.action} {state}", ended)

    def _of_decision(self) -> Iterator[Statement]:
        who, reason, explainer = self._who, self._entry.reason, self._explainer
        match decision := self._entry.decision:
            case d.Buffering(action=action):
                running = Subject(who, Aspect.ABILITY, action)
                yield explainer.instance(running, "The window belonged to")
                if reason in _MEETS_QUEUED:
                    yield explainer.about(Subject(who, Aspect.QUEUED))
            case d.Interruption(action=met):
                if met is not None:
                    yield explainer.instance(Subject(who, Aspect.ABILITY, met), "The interrupt met")
            case d.Hit():
                terms = usual_terms(decision)
                for each in (*(terms.statuses if terms else ()), *(decision.shields or ())):
                    text = f"{self._names.name(each.who)} had {modifier(each)} ({each.modifies})"
                    yield explainer.granted(text, each.instance)
                yield from self._taunt(decision.by, effects.Damage.do)
            case d.Miss():
                yield from self._taunt(decision.by, decision.effect)
                if reason is Reason.MISSED:
                    yield from self._missed_before(decision)
            case d.Granting():
                if decision.instance is not None and reason is not Reason.CREATED:
                    yield explainer.granted(
                        f"{self._name} had {decision.status}", decision.instance
                    )
                yield from self._taunt(decision.issuer, effects.Grant.do)
            case d.Triggering(instance=int(instance), trigger=int(place)):
                if reason is Reason.ON_COOLDOWN:
                    yield explainer.about(Subject(who, Aspect.TRIGGER, (instance, place)))
            case d.AttributeChange():
                yield from Attributes(explainer, who).behind(decision)
            case d.Holding():
                if reason in (Reason.ALREADY_HELD, Reason.RELEASED):
                    key = given(decision.tag), decision.source
                    yield explainer.about(Subject(who, Aspect.HOLD, key))
            case d.FactTaken():
                if reason is Reason.DUPLICATE:
                    yield explainer.about(Subject(0, Aspect.FACT_ID, self._entry.command))
            case d.Entered():
                if reason in (Reason.REPEATED, Reason.ID_CONFLICT) and decision.first:
                    yield explainer.about(Subject(0, Aspect.ANSWER, decision.first))
            case d.RosterChange():
                if reason is Reason.REVIVED:
                    yield explainer.about(Subject(who, Aspect.LIFE))
            case d.Payout() | d.Triggering():
                pass  # `_of_statuses` has their grants.
            case _ if number := getattr(decision, "instance", None):
                status = getattr(decision, "status", "that status")
                yield explainer.granted(f"{self._name} had {status}", number)

    def _of_statuses(self) -> Iterator[Statement]:
        """The grants of each status that paid out or triggered on the way to this decision.

        The causes of those grants are searched in the same way. A payout's own cause is a clock or
        a settlement, so only its grants lead to whoever cast the status.
        """
        explainer = self._explainer
        waiting: list[Iterable[Entry]] = [[self._entry]]
        told: set[int] = set()
        while waiting:
            for entry in reversed(chain(explainer.log, waiting.pop(0))):
                fired = entry.decision
                if not isinstance(fired, d.Payout | d.Triggering) or fired.instance is None:
                    continue
                if fired.instance not in told and len(told) < MOST_STATUSES:
                    told.add(fired.instance)
                    text = f"{self._names.name(fired.who)} had {fired.status}"
                    yield (claim := explainer.granted(text, fired.instance, before=entry.seq))
                    waiting.append(claim.entries)

    def _taunt(self, by: int, do: str) -> Iterator[Statement]:
        """A claim about the taunt, if one redirected this effect from `by` to the taunter."""
        explainer, members = self._explainer, self._explainer.state.members
        taunts = [
            each
            for each in explainer.statuses(by)
            if each.definition.taunts
            and each.origin.by == self._who
            and each.origin.side != members[by].combatant.fighter.side
        ]
        fired = firing(explainer.log, self._entry) if taunts else None
        if not fired or is_casters(fired.decision):
            return
        # A trigger's `single` target is whoever set it off, and taunts leave that alone.
        answers = isinstance(fired.decision, d.Triggering)
        aims = (To.FRONTMOST, To.RANDOM_ENEMY, *(() if answers else (To.SINGLE,)))
        fired_with = effects_fired(explainer.log, fired, explainer.state.rules)
        if any(each.do == do and each.to in aims and not each.selector for each in fired_with):
            had = f"{self._names.name(by)} had {taunts[-1].name}"
            text = f"{had}, so what it aimed at one opponent went to {self._name}"
            yield explainer.granted(text, taunts[-1].number)

    def _missed_before(self, spared: d.Miss) -> Iterator[Statement]:
        log = self._explainer.log
        for entry in log.filed_under(d.Hit, log.earlier(self._entry.seq)):
            match entry.decision:
                case d.Hit(Reason.MISSED, spared.who, spared.by, spared.via):
                    yield Statement(f"The landing had missed {self._name}", (entry,))
                    return
