"""What Prometheus is told about the jobs, the workers and the disk."""

import shutil
from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from app.service import Service
from app.storage.jobs import COLLECTIONS, count_jobs
from shaining.schemas import Status


class ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        service = self._service
        with service.database.read() as session:
            counts, left = count_jobs(session)
        jobs = GaugeMetricFamily("shaining_jobs", "The stored jobs.", labels=["type", "status"])
        for kind in COLLECTIONS:
            for status in get_args(Status):
                jobs.add_metric([kind, status], counts.get((kind, status), 0))
        yield jobs
        for name, meaning, value in (
            ("steps_left", "What running jobs have left of their present stage.", left),
            ("workers", "How many tasks run at once.", service.workers.executor.workers),
            ("database_bytes", "The size of the database.", service.database.path.stat().st_size),
            ("disk_free_bytes", "The room left for it.", shutil.disk_usage(service.database.scratch).free),
        ):
            yield GaugeMetricFamily(f"shaining_{name}", meaning, value)
