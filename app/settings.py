"""What an operator can set. Each field is the environment variable SHAINING_<NAME>."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from shaining.execution import Limits
from shaining.files.options import ReadLimits

_OWN_PATHS = (
    "v1",
    "dashboard",
    "docs",
    "static-offline-docs",
    "openapi.json",
    "healthz",
    "readyz",
    "metrics",
    "source",
)


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _prefix(given: str) -> str:
    parts = [part for part in given.split("/") if part]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
        raise ValueError("Give a path of letters, digits and - _ . ~, such as /tools/shaining")
    if parts and parts[0] in _OWN_PATHS:
        raise ValueError(f"/{parts[0]} is a path of the service itself. Choose another prefix")
    return "".join(f"/{part}" for part in parts)


_Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings, ReadLimits):
    """The operator's settings, which include the limits of the file readers."""

    model_config = SettingsConfigDict(
        env_prefix="SHAINING_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("shaining-data")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    root_path: Annotated[str, AfterValidator(_prefix)] = ""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    source_url: str | None = None
    paper_file: FilePath | None = None
    real_life_file: FilePath | None = None

    workers: int | None = Field(None, ge=1)
    dask_scheduler: str | None = None
    warm_up: bool = True
    max_running_jobs: int = Field(4, ge=1)

    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)] = []
    allow_unauthenticated: bool = False
    allowed_hosts: _Names = []
    cors_origins: _Names = []

    max_upload_bytes: int = Field(2 << 30, ge=1)
    max_json_bytes: int = Field(32 << 20, ge=1)
    max_queued_jobs: int = Field(1000, ge=1)
    max_seconds: float = Field(3600, gt=0, le=7 * 86400)
    max_memory_mb: int = Field(16384, ge=256, le=1 << 20)
    request_seconds: float = Field(300, gt=0, le=86400)
    request_memory_mb: int = Field(4096, ge=256, le=1 << 20)

    @property
    def read_limits(self) -> ReadLimits:
        return ReadLimits(**self.model_dump(include=set(ReadLimits.model_fields)))

    @property
    def max_limits(self) -> Limits:
        return Limits(seconds=self.max_seconds, memory_mb=self.max_memory_mb)

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
