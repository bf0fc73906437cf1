"""Prometheus counts, stage latencies and cost."""

from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from openbook.api.answer_cache import CACHE_STAGE
from openbook.types import Answer, Outcome, SourceStatus, Status, Trace

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    """One server's counters, in a registry of their own."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("openbook_requests", "Requests.", ["route", "status"], registry=registry)
        self._answers = Counter("openbook_answers", "Questions asked, refused ones too.", registry=registry)
        self._refusals = Counter("openbook_refusals", "Questions refused.", registry=registry)
        self._outcomes = Counter("openbook_outcomes", "Questions, by their outcome.", ["outcome"], registry=registry)
        for outcome in get_args(Outcome):
            self._outcomes.labels(outcome)  # a series that starts at 0 has a rate from its first question
        self._stages = Histogram(
            "openbook_stage_seconds", "Time in a stage.", ["stage"], buckets=_BUCKETS, registry=registry
        )
        self._tokens = Counter("openbook_tokens", "Tokens of paid models.", ["direction"], registry=registry)
        self._cost = Counter("openbook_cost_dollars", "The cost of the calls whose price is known.", registry=registry)
        self._unpriced = Counter("openbook_unpriced", "Questions and searches with no known price.", registry=registry)

    def count_request(self, route: str, status: int) -> None:
        self._requests.labels(route, status).inc()

    def count_answer(self, answer: Answer) -> None:
        self._answers.inc()
        self._refusals.inc(answer.refused)
        self._outcomes.labels(answer.outcome).inc()
        self.count_stages(answer.trace)

    def count_stages(self, trace: Trace) -> None:
        cache = trace.stage(CACHE_STAGE)
        for stage in [cache] if cache else trace.stages:  # the others did not run again
            self._stages.labels(stage.name).observe(stage.ms / 1000)
        usage = trace.usage
        self._tokens.labels("input").inc(usage.input_tokens)
        self._tokens.labels("output").inc(usage.output_tokens)
        self._cost.inc(usage.cost or 0)
        self._unpriced.inc(usage.cost is None)

    def exposition(self, status: Status, sources: list[SourceStatus], in_flight: int) -> bytes:
        """The counters, and gauges of the state that is passed in, in Prometheus's text format."""
        gauges = CollectorRegistry()
        Gauge("openbook_in_flight", "Requests that are running or queued.", registry=gauges).set(in_flight)
        for name in ("documents", "chunks", "pending"):
            Gauge(f"openbook_{name}", "In this key's view.", registry=gauges).set(getattr(status, name))
        last_sync = Gauge("openbook_source_last_sync_timestamp_seconds", "0 is never.", ["source"], registry=gauges)
        for source in sources:
            timestamp = datetime.fromisoformat(source.last_sync).timestamp() if source.last_sync else 0
            last_sync.labels(source.name).set(timestamp)
        return generate_latest(self._registry) + generate_latest(gauges)
