"""The order in which formulas that read each other can be worked out."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter


class Cycle(ValueError):
    """Formulas that need themselves. Each of `names` reads the next, and the last is the first."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(names)
        self.names = names

    def __str__(self) -> str:
        return " -> ".join(self.names)


def ordered(reads: Mapping[str, Collection[str]]) -> list[str]:
    """The keys of `reads`, each after the keys that it reads. Other names are passed over.

    Only the order of the keys breaks ties, so a set of names gives the same in every process.
    """
    sorter = TopologicalSorter[str](dict.fromkeys(reads, ()))
    for name, needed in reads.items():
        sorter.add(name, *(each for each in needed if each in reads))
    try:
        return list(sorter.static_order())
    except CycleError as error:
        raise Cycle(error.args[1][::-1]) from None
