"""Whether an arena's storage works. While it does not, no time passes in the paced battles."""

from tiltyard.logs.files import StorageDown
from tiltyard.logs.warning import tell

from ..pacer import Pacer


class Health:
    def __init__(self, name: str, pacer: Pacer) -> None:
        self._name = name
        self._pacer = pacer
        self._troubles: dict[str, StorageDown] = {}

    @property
    def trouble(self) -> StorageDown | None:
        return next(iter(self._troubles.values()), None)

    def report(self, activity: str, trouble: StorageDown | None) -> None:
        """How the latest try at one kind of work has gone."""
        if trouble:
            if not self._troubles:
                self._pacer.stop()
                tell("warning", "storage_down", storage=self._name, cause=str(trouble))
            self._troubles[activity] = trouble
        elif self._troubles.pop(activity, None) and not self._troubles:
            self._pacer.go()
            tell("warning", "storage_back", storage=self._name)
