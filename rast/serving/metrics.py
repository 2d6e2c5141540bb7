"""What `/metrics` reports."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self, queued: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("rast_requests", "Requests.", ["route", "status"], registry=registry)
        self.latency = Histogram(
            "rast_request_seconds", "The latency of requests.", ["route"], registry=registry, buckets=_SECONDS
        )
        self.dialogues = Counter("rast_dialogues", "Dialogues answered.", registry=registry)
        self.changed = Counter("rast_changed", "Dialogues whose utterance was changed.", registry=registry)
        self.fallback = Counter("rast_fallback", "Dialogues sent to the fallback.", registry=registry)
        self.fallback_failed = Counter(
            "rast_fallback_failed", "Calls of the fallback that failed or were too slow.", registry=registry
        )
        Gauge("rast_queued_dialogues", "Dialogues that wait for a model.", registry=registry).set_function(queued)
