"""The host's callbacks for the end of an instance.

A callback runs between waves. Whatever it asks of the battle is a reaction: an input that enters
when the battle is next quiet, before time moves on and ahead of the host's other inputs.
"""

from collections.abc import Callable

from attrs import field, frozen

from tiltyard.combat.hooks import describe_error
from tiltyard.messages import Reason
from tiltyard.messages.commands import ListenerRaised
from tiltyard.messages.decisions import Subscription

from .answers import Promise
from .intake import Submission


@frozen
class Listener:
    """One subscription, as `listen` returns it and `unlisten` takes it.

    `subscribed` has the battle's answer. If that is a refusal, the callback is never called.
    """

    name: str
    who: int
    action: int
    subscribed: Promise = field(factory=Promise, eq=False, repr=False)


@frozen
class Ending:
    """How an instance ended: an `ended` record's reason, or None if that is too long ago."""

    listener: Listener
    reason: Reason | None

    @property
    def cut_short(self) -> bool:
        return self.reason not in (Reason.COMPLETED, Reason.TIMED_OUT, None)


class Listeners:
    __slots__ = ("_callbacks", "_issued", "calling", "reactions")

    def __init__(self, issued: int = 0) -> None:
        self.calling = False
        self.reactions: list[Submission] = []
        self._issued = issued
        self._callbacks: dict[str, tuple[Listener, Callable[[Ending], object]]] = {}

    def __len__(self) -> int:
        return len(self._callbacks)

    def add(self, who: int, action: int, callback: Callable[[Ending], object]) -> Listener:
        self._issued += 1
        listener = Listener(f"listener:{self._issued}", who, action)
        self._callbacks[listener.name] = listener, callback
        return listener

    def discard(self, listener: Listener) -> None:
        self._callbacks.pop(listener.name, None)

    def clear(self) -> None:
        self._callbacks.clear()

    def tell(self, ended: Subscription) -> None:
        """Call a listener, once: it is unsubscribed first, whatever it then does."""
        if ended.listener not in self._callbacks:
            return
        listener, callback = self._callbacks.pop(ended.listener)
        self.calling = True
        try:
            callback(Ending(listener, ended.ending))
        except Exception as error:
            raised = ListenerRaised(
                who=ended.who,
                action=ended.action,
                listener=listener.name,
                error=describe_error(error),
            )
            self.reactions.append(Submission(raised))
        finally:
            self.calling = False

    def take(self, tick: int) -> list[Submission]:
        """The reactions that are to enter at `tick`."""
        reactions = self.reactions
        if reactions:
            self.reactions = []
        return reactions
