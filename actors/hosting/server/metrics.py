"""A server's Prometheus metrics, in a registry of its own."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..arena import Arena

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics(Collector):
    """No label holds anything that a client chose."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self.registry = registry = CollectorRegistry()
        self.connections = Gauge(
            "tiltyard_connections", "WebSockets that are open.", registry=registry
        )
        self.errors = Counter(
            "tiltyard_errors", "Error frames sent, by their code.", ["code"], registry=registry
        )
        self.answers = Histogram(
            "tiltyard_answer_seconds",
            "From reading a command to its answer being in the log.",
            buckets=_SECONDS,
            registry=registry,
        )
        self.unresumed = Gauge(
            "tiltyard_unresumed_logs", "Logs that could not be resumed.", registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        now = self._arena.statistics()
        yield GaugeMetricFamily("tiltyard_battles", "Battles that are running.", now.battles)
        yield GaugeMetricFamily(
            "tiltyard_unwritten_bytes", "Log that is waiting for the disk.", now.unwritten_bytes
        )
        yield GaugeMetricFamily(
            "tiltyard_healthy", "0 while the store is failing.", self._arena.healthy
        )
        yield GaugeMetricFamily(
            "tiltyard_low_on_room", "1 while the disk is down to its reserve.", now.low_on_room
        )
        yield GaugeMetricFamily(
            "tiltyard_fastest_log_bytes_per_second",
            "The mean rate of the running battle that writes fastest.",
            sum(each.bytes_per_second for each in self._arena.heaviest(1)),
        )
        yield CounterMetricFamily(
            "tiltyard_slipped_ticks", "Ticks that battles let go, to keep up.", now.slipped_ticks
        )
        for what in ("opened", "resumed", "finished", "failed"):
            count = getattr(now, what)
            yield CounterMetricFamily(f"tiltyard_battles_{what}", f"Battles {what}.", count)
