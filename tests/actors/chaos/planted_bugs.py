"""Mistakes that such a system invites, each put in by patching the product."""

from contextlib import contextmanager
from unittest.mock import patch

from attrs import evolve

from tiltyard.actors.engine.script import Script
from tiltyard.actors.engine.waves import Engine
from tiltyard.combat.animation.bridge import AnimationBridge
from tiltyard.combat.combatant.holds import Holds
from tiltyard.combat.combatant.performer import Performer
from tiltyard.combat.combatant.presses import Presses
from tiltyard.combat.combatant.subscriptions import Subscriptions
from tiltyard.combat.input.buffer import InputBuffer
from tiltyard.combat.referee.context import Agenda
from tiltyard.combat.referee.settlement import Settling
from tiltyard.combat.referee.sustained import Sustained
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import Reason
from tiltyard.messages.evidence import Outranked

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
    playing = [each for each in performer._state.running.values() if each.clip == proposal.clip]
    propose(performer, evolve(proposal, action=playing[-1].action) if playing else proposal, out)


@replacing(AnimationBridge, "_propose")
def id_read_at_the_finish(propose, bridge, action, clip, out):
    propose(bridge, bridge.state.shown, clip, out)


@replacing(AnimationBridge, "_receive")
def no_stale_snapshot_check(receive, bridge, show, out):
    bridge._request = show


@replacing(AnimationBridge, "_consume")
def request_never_cleared(consume, bridge, request):
    return request


@replacing(Holds, "release")
def release_by_tag(release, holds, source, because, out):
    tags = {held.tag for held in holds.ledger.of_source(source)}
    release(holds, source, because, out)
    for held in tuple(holds.ledger.holds):
        if held.tag in tags:
            holds._drop(held, because, out.about(None))


@replacing(Presses, "_activate")
def cancel_before_the_checks(activate, presses, attempt, press, out):
    performer = presses._performer
    for each in list(performer._state.running.values()):
        if each.ability.priority < attempt.ability.priority:
            performer.end(each, Reason.PREEMPTED, out, successor=performer._state.action + 1)
    activate(presses, attempt, press, out)


@replacing(InputBuffer, "_let_go")
def queued_press_released_twice(let_go, buffer, window, ending, out):
    """The cancel and the end each release it."""
    queued = buffer.state.queued
    if ending is Reason.CANCELLED:
        let_go(buffer, window, ending, out)
        buffer.state.queued = queued
    let_go(buffer, window, ending, out)


@replacing(Subscriptions, "close")
def leaked_subscription(close, subscriptions, instance, ending, out):
    """One of the ways out forgets to clean up."""
    if ending is not Reason.INTERRUPTED:
        close(subscriptions, instance, ending, out)


@replacing(Sustained, "add")
def hold_lands_after_its_ability(add, sustained, origin, target):
    """The end came before the landing's turn, and nothing is left to release the hold."""
    return add(sustained, origin, target) or True


@replacing(Settling, "steps")
def decay_before_payout(steps, settling, out):
    return steps(_Swapped(settling.context), out)


class _Swapped(Settling):
    _pay, _decay = Settling._decay, Settling._pay


# ---- These leave a sound log, so only a property can find them.


@replacing(Agenda, "add")
def landings_in_order_of_arrival(add, agenda, stem, item, out):
    agenda._items.append(((stem, out.cause.seq), item, out))


@replacing(Presses, "judge")
def awaited_finish_blocks_a_press(judge, presses, press, out, *meant):
    attempt = presses.attempt(press.ability)
    for each in presses._vitals.state.finishing.values() if attempt else ():
        outranked = Outranked(each.name, each.action, 9, attempt.ability.priority)
        presses.refuse(attempt, press.ability, press.target, (outranked,), out)
        return
    judge(presses, press, out, *meant)


@replacing(Performer, "__init__")
def window_not_restored(init, performer, vitals, holds, window):
    init(performer, vitals, holds, None)


@replacing(Engine, "_must_pause")
def wait_never_pauses(must_pause, engine, wait):
    return False


@replacing(Script, "take")
def reactions_not_replayed(take, script, tick):
    return []


@replacing(Presses, "options")
def options_ignore_the_target(options, presses, target, *rest):
    return options(presses, None, *rest)


@replacing(Reconstruction, "rest")
def plans_not_rebuilt(rest, reconstruction):
    state = rest(reconstruction)
    state.referee.plans.clear()
    return state
