FROM python:3.11-slim

ENV SHAINING_DATA_DIR=/data \
    SHAINING_CACHE_DIR=/var/cache/shaining \
    SHAINING_HOST=0.0.0.0 \
    SHAINING_PORT=8000 \
    PIP_NO_CACHE_DIR=1

RUN useradd --create-home --uid 10001 shaining \
    && install -d -o shaining -g shaining "$SHAINING_DATA_DIR" "$SHAINING_CACHE_DIR"

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY shaining /src/shaining
COPY app /src/app
COPY alembic /src/alembic
RUN pip install --constraint /src/constraints.txt /src

USER 10001
WORKDIR /home/shaining
# numba's cache is for one kind of processor. On another, the first start compiles again into the same folder.
RUN python -c "from shaining.measuring.warming import warm_all; warm_all()"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import httpx, os; httpx.get('http://127.0.0.1:' + os.environ['SHAINING_PORT'] + '/healthz', trust_env=False).raise_for_status()"]

# It listens beyond loopback, so it starts only with SHAINING_API_KEYS or SHAINING_ALLOW_UNAUTHENTICATED.
CMD ["python", "-m", "app"]
