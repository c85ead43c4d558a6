"""The FastAPI application: its routes, its middleware, and the service that lives as long as it does."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing

from anyio import to_thread
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry, ProcessCollector

from app.dashboard import add_dashboard
from app.http.guard import Guard
from app.http.observer import Observer
from app.http.prefix import Prefix
from app.http.problems import answer_with_problems
from app.monitoring import ServiceCollector
from app.openapi import ABOUT, complete_schema
from app.routes import (
    advice,
    catalogues,
    deviations,
    evaluations,
    external,
    log_filter,
    logs,
    models,
    operations,
    results,
    selection,
    studies,
)
from app.service import Service
from app.settings import Settings
from app.storage.database import Database
from app.workers.request_pool import MAX_BLOCKED_REQUESTS

# A request that waits for its file to be read holds a thread. Others need one too.
_THREADS = 2 * MAX_BLOCKED_REQUESTS


def create_app(settings: Settings | None = None, database: Database | None = None) -> FastAPI:
    """Build the application. It opens no database and starts no worker until it is served."""
    settings = settings or Settings()
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        with ExitStack() as stack:
            opened = database or stack.enter_context(closing(Database(settings.data_dir)))
            app.state.service = stack.enter_context(closing(Service(settings, opened)))
            collector = ServiceCollector(app.state.service)
            registry.register(collector)
            stack.callback(registry.unregister, collector)
            yield

    app = FastAPIOffline(
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # Swagger UI would otherwise send the schema's address to a validator on the internet.
        swagger_ui_parameters={"validatorUrl": None},
        **ABOUT,
    )
    app.state.settings, app.state.registry, app.state.stopping = settings, registry, False
    for module in (
        studies,
        results,
        external,
        logs,
        advice,
        evaluations,
        models,
        deviations,
        selection,
        catalogues,
        operations,
    ):
        app.include_router(module.router)
    app.include_router(logs.extractions)
    app.include_router(log_filter.router)
    add_dashboard(app)
    answer_with_problems(app)
    complete_schema(app)

    # The last one added sees a request first. A preflight carries no key, so CORS stands before the guard.
    app.add_middleware(Guard, settings=settings)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "Content-Disposition", "Retry-After", "X-Request-ID", "X-Filtered"],
        )
    app.add_middleware(Observer, registry=registry)
    app.add_middleware(Prefix, prefix=settings.root_path)
    return app
