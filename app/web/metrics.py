"""GET /metrics, for Prometheus."""

from collections.abc import Iterable, Iterator
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlmodel import Session

from app.web.access import SessionDep, SettingsDep, authorize, require_reader
from app.web.problems import problem
from hipship.service import statistics
from hipship.service.workers import list_live_workers
from hipship.store.jobs import Queue
from hipship.store.tables import Role
from hipship.version import __version__

_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUILD_SECONDS = (10, 30, 60, 300, 900, 1800, 3600, 7200, 14400, 28800)
_REQUEST_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 5, 30, 300)

router = APIRouter()


class HttpMetrics:
    """The requests of this process. All other figures come from the database, and are alike on each."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._requests = Counter(
            "hipship_http_requests",
            "Requests answered.",
            ("method", "route", "status"),
            registry=self.registry,
        )
        self._seconds = Histogram(
            "hipship_http_request_duration_seconds",
            "From a request's start to its answer's last byte.",
            ("method", "route"),
            buckets=_REQUEST_SECONDS,
            registry=self.registry,
        )

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)


class _StoreMetrics(Collector):
    def __init__(self, session: Session) -> None:
        self._session = session

    def collect(self) -> Iterator[Metric]:
        session = self._session
        yield _gauge("info", "The version that answers.", ("version",), [(__version__, 1)])
        idle = {queue.value: statistics.QueueLoad() for queue in Queue}
        loads = idle | statistics.queue_loads(session)
        for name, meaning, field in (
            ("queue_depth", "Jobs that wait for a worker.", "queued"),
            ("queue_oldest_wait_seconds", "How long the first of them has waited.", "oldest_wait_seconds"),
            ("jobs_running", "Jobs that a worker has taken.", "running"),
        ):
            yield _gauge(
                name, meaning, ("queue",), [(queue, getattr(load, field)) for queue, load in loads.items()]
            )
        yield _gauge("workers", "Workers with a recent heartbeat.", (), [(len(list_live_workers(session)),)])
        yield _gauge("builds", "Builds.", ("project", "status"), statistics.count_builds(session))
        yield _gauge("audits", "Audits.", ("project", "status", "verdict"), statistics.count_audits(session))
        yield _gauge(
            "stored_bytes", "The size of the stored packages.", (), [(statistics.stored_bytes(session),)]
        )
        failing = statistics.count_failing_watches(session)
        yield _gauge("watch_errors", "Watches whose last poll failed.", ("project",), failing)
        durations = HistogramMetricFamily(
            "hipship_build_duration_seconds", "The time that successful builds took.", labels=("project",)
        )
        bounds = [*(str(float(bound)) for bound in _BUILD_SECONDS), "+Inf"]
        for project, total, counts in statistics.build_durations(session, _BUILD_SECONDS):
            durations.add_metric((project,), list(zip(bounds, counts, strict=True)), total)
        yield durations


def _gauge(name: str, meaning: str, labels: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> Metric:
    """Each row is the labels' values, then the figure."""
    family = GaugeMetricFamily(f"hipship_{name}", meaning, labels=labels)
    for *values, figure in rows:
        family.add_metric(values, figure)
    return family


@router.get("/metrics", tags=["service"], response_class=Response)
def metrics(request: Request, settings: SettingsDep, session: SessionDep) -> Response:
    """Prometheus's text format. It needs a token that is not limited to a project."""
    try:
        token = require_reader(request, settings, None)
        if token and not settings.public:  # The figures are of every project.
            authorize(request, token, Role.VIEWER, everywhere=True)
    except HTTPException as refusal:  # Left to rise, it would become the dashboard's sign-in page.
        return problem(refusal.status_code, refusal.detail, headers=refusal.headers)
    text = generate_latest(_StoreMetrics(session)) + generate_latest(request.app.state.http_metrics.registry)
    return Response(text, media_type=_MEDIA_TYPE)
