"""Decision records: writing them through structlog, then reading, auditing and drawing them."""

from .files import LogError, Store
from .journal import FORMAT
from .reading import LogReader
from .telling import Teller, printable

__all__ = ["FORMAT", "LogError", "LogReader", "Store", "Teller", "printable"]
