"""Tags as a ledger of sources: a tag is effective while it is fixed or somebody holds it.

Queries follow the hierarchy and writes never do, so releasing a source cannot take another's hold.
"""

from collections.abc import Iterable

from tiltyard.messages.evidence import Holder


def _satisfies(tag: str, query: str) -> bool:
    return tag.startswith(query) and (len(tag) == len(query) or tag[len(query)] == ".")


class Ledger:
    __slots__ = ("_fixed", "_holders", "_tags_of")

    def __init__(self, fixed: Iterable[str] = ()) -> None:
        self._fixed = dict.fromkeys(fixed)
        self._holders: dict[str, dict[str, int | None]] = {}  # tag -> source -> expiry
        self._tags_of: dict[str, list[str]] = {}

    def __len__(self) -> int:
        return len(self._fixed) + sum(map(len, self._holders.values()))

    def effective(self, tag: str) -> bool:
        """Whether exactly this tag is fixed or held."""
        return tag in self._holders or tag in self._fixed

    def matching(self, query: str, *, without: str | None = None) -> list[Holder]:
        """Every line that satisfies `query`, leaving out those of the source `without`."""
        found = [Holder(tag) for tag in self._fixed if _satisfies(tag, query)]
        for tag, sources in self._holders.items():
            if _satisfies(tag, query):
                found += (Holder(tag, by, until) for by, until in sources.items() if by != without)
        return found

    def holds(self, source: str, tag: str) -> bool:
        return source in self._holders.get(tag, ())

    def hold(self, source: str, tag: str, until: int | None = None) -> None:
        """The same source twice counts once, and keeps its first expiry."""
        if not self.holds(source, tag):
            self._holders.setdefault(tag, {})[source] = until
            self._tags_of.setdefault(source, []).append(tag)

    def release(self, source: str, tag: str) -> None:
        del self._holders[tag][source]
        if not self._holders[tag]:
            del self._holders[tag]
        self._tags_of[source].remove(tag)
        if not self._tags_of[source]:
            del self._tags_of[source]

    def is_fixed(self, tag: str) -> bool:
        return tag in self._fixed

    def fix(self, tag: str) -> None:
        self._fixed[tag] = None

    def unfix(self, tag: str) -> None:
        self._fixed.pop(tag, None)

    def tags_of(self, source: str) -> tuple[str, ...]:
        return tuple(self._tags_of.get(source, ()))

    def sources(self) -> tuple[str, ...]:
        return tuple(self._tags_of)

    def fixed(self) -> tuple[str, ...]:
        return tuple(sorted(self._fixed))

    def held(self) -> tuple[Holder, ...]:
        """Every temporary hold, sorted by tag and then source."""
        return tuple(
            Holder(tag, source, until)
            for tag, sources in sorted(self._holders.items())
            for source, until in sorted(sources.items())
        )
