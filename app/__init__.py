"""The SHAining service: routes, storage, job runner, dashboard and command line."""
