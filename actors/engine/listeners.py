"""The host's callbacks for the end of an instance.

Callbacks run when the battle is next quiet, by spawn number and then by action. Whatever one asks
of the battle is a reaction: an input that enters then, before time moves on and ahead of the
host's other inputs.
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
    """How an ability ended. `reason` is that of its `ended` record, or None if it was long ago."""

    listener: Listener
    reason: Reason | None

    @property
    def cut_short(self) -> bool:
        return self.reason not in (Reason.COMPLETED, Reason.TIMED_OUT, None)


class Listeners:
    __slots__ = ("_callbacks", "_ended", "_issued", "calling", "errors", "reactions")

    def __init__(self, issued: int = 0) -> None:
        self.calling = False
        self.reactions: list[Submission] = []
        self.errors: list[Exception] = []  # of callbacks, for the engine to report
        self._issued = issued
        self._ended: list[Subscription] = []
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

    def note(self, ended: Subscription) -> None:
        if ended.listener in self._callbacks:
            self._ended.append(ended)

    def _tell(self, ended: Subscription) -> None:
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
            self.errors.append(error)
        finally:
            self.calling = False

    def take(self, tick: int) -> list[Submission]:
        """Call the listeners whose instances have ended. Gives what is to enter at `tick`."""
        if self._ended:
            ended, self._ended = self._ended, []
            for each in sorted(ended, key=lambda each: (each.who, each.action)):
                self._tell(each)
        reactions = self.reactions
        if reactions:
            self.reactions = []
        return reactions
