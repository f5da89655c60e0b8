"""Ten mistakes that such a system invites, each put in by patching the product."""

from contextlib import contextmanager
from unittest.mock import patch

from attrs import astuple, evolve

from tiltyard.combat.animation.bridge import AnimationBridge
from tiltyard.combat.combatant.holds import Holds
from tiltyard.combat.combatant.performer import Performer
from tiltyard.combat.combatant.presses import Presses
from tiltyard.combat.combatant.subscriptions import Subscriptions
from tiltyard.combat.input.buffer import InputBuffer
from tiltyard.combat.outbox import Role
from tiltyard.combat.referee.settlement import Settling
from tiltyard.messages import Reason

BUGS = {}


def replacing(owner, name):
    """Register a bug: it stands in for a method, and is given the real one first."""

    def register(bug):
        @contextmanager
        def planted():
            real = getattr(owner, name)
            with patch.object(owner, name, lambda *args: bug(real, *args)):
                yield

        BUGS[bug.__name__] = planted
        return bug

    return register


@replacing(Performer, "propose")
def no_action_id_check(propose, performer, proposal, out):
    """A proposal is taken for whichever instance plays its clip."""
    playing = [each for each in performer.running.values() if each.move.clip == proposal.clip]
    propose(performer, evolve(proposal, action=playing[-1].action) if playing else proposal, out)


@replacing(AnimationBridge, "_propose")
def id_read_at_the_finish(propose, bridge, action, clip, name, out):
    propose(bridge, bridge._shown if name is None else action, clip, name, out)


@replacing(AnimationBridge, "_receive")
def no_stale_snapshot_check(receive, bridge, show, out):
    bridge._request = show


@replacing(AnimationBridge, "_consume")
def request_never_cleared(consume, bridge, request):
    return request


@replacing(Holds, "release")
def release_by_tag(release, holds, source, because, out):
    tags = holds.ledger.tags_of(source)
    release(holds, source, because, out)
    for line in holds.ledger.held():
        if line.tag in tags:
            holds._drop(line.source, line.tag, because, out.about(None), Role.NOTE)


@replacing(Presses, "_activate")
def cancel_before_the_checks(activate, presses, move, press, out):
    performer = presses._performer
    for each in list(performer.running.values()):
        if each.move.priority < move.priority:
            performer.end(each, Reason.PREEMPTED, out, successor=performer.action + 1)
    activate(presses, move, press, out)


@replacing(InputBuffer, "_let_go")
def queued_press_released_twice(let_go, buffer, state, ending, out):
    """The cancel and the end each release it."""
    if ending is Reason.CANCELLED:
        let_go(buffer, state, ending, out)
    let_go(buffer, state, ending, out)


@replacing(Subscriptions, "close")
def leaked_subscription(close, subscriptions, action, ending, out):
    """One of the ways out forgets to clean up."""
    if ending is not Reason.INTERRUPTED:
        close(subscriptions, action, ending, out)


@replacing(Holds, "channel")
def overtaking_release_forgotten(channel, holds, origin, action, tag, out):
    holds._horizons.clear()
    channel(holds, origin, action, tag, out)


@replacing(Settling, "steps")
def decay_before_payout(steps, settling, facts, out):
    yield from steps(_Swapped(*astuple(settling, recurse=False)), facts, out)


class _Swapped(Settling):
    _pay, _decay = Settling._decay, Settling._pay
