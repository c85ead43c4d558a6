"""Letting a server filter a file."""

import shutil
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import pandas as pd
from pydantic_core import from_json

from shaining.client.connection import Connection, FilePath, as_json, save
from shaining.client.uploads import opened
from shaining.files.packing import drafted, refuse_own_input
from shaining.files.unpacking import warn_of_guessed_encoding
from shaining.logs.filtering import REMOVED_COLUMNS, Chosen, Filtered


def filter_remotely(
    connection: Connection, path: FilePath, masks: Chosen, out: FilePath | None, options: Mapping[str, Any]
) -> Filtered:
    form = {key: value for key, value in options.items() if value is not None}
    form["masks"] = as_json([masks] if isinstance(masks, str) else masks).decode()
    with ExitStack() as stack:
        send = partial(
            connection.send, "POST", "/v1/filter", files={"file": stack.enter_context(opened(path))}
        )
        if out is None:
            summary = send(httpx.Response.read, data=form | {"answer": "summary"})
        else:
            refuse_own_input(path, out)
            draft = stack.enter_context(drafted(out))
            both, name = draft.with_suffix(".zip"), Path(out).name.encode(errors="replace").decode()
            send(partial(save, both), data=form | {"answer": "zip", "name": name})
            with zipfile.ZipFile(both) as archive, archive.open("filtered") as sent, draft.open("wb") as file:
                shutil.copyfileobj(sent, file)
                summary = archive.read("summary.json")
    found = from_json(summary)
    removed = pd.DataFrame(found.pop("removed"), columns=list(REMOVED_COLUMNS)).astype(REMOVED_COLUMNS)
    filtered = Filtered(**found, removed=removed)
    warn_of_guessed_encoding(filtered.reading)
    return filtered
