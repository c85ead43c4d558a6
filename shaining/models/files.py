"""Models from and to PNML, BPMN and PTML files."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.files.safe_xml import parse_xml
from shaining.models.bpmn_reading import read_bpmn
from shaining.models.bpmn_writing import write_bpmn
from shaining.models.model import Model, as_model
from shaining.models.pnml import read_pnml, write_pnml
from shaining.models.ptml import read_ptml, write_ptml
from shaining.models.remarks import with_remarks

__all__ = ["parse_model", "read_model", "write_bpmn", "write_model", "write_pnml", "write_ptml"]

FileFormat = Literal["pnml", "bpmn", "ptml"]


def read_model(path: str | Path, name: str | None = None, pool: str | None = None) -> Model:
    """A PNML, BPMN or PTML file, told apart by its content. Errors call it `name`, by default the file's own.

    `pool` is the name or id of the one to read, if the file is BPMN.
    """
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name or path} cannot be opened: {error.strerror}. Check the path.") from None
    return parse_model(data, name or Path(path).name, pool)


def parse_model(data: bytes, name: str = "The model", pool: str | None = None) -> Model:
    try:
        if len(data) > limits.MAX_MODEL_BYTES:
            raise LimitError(f"It is past the limit of {limits.MAX_MODEL_BYTES:,} bytes for a model.")
        if b"<" not in data.lstrip()[:8]:
            raise InputError("It is empty or no XML. Give a PNML, BPMN 2.0 or PTML file, unpacked.")
        root = parse_xml(data)
        readers = {"pnml": read_pnml, "definitions": lambda root: read_bpmn(root, pool), "ptml": read_ptml}
        if root.tag not in readers:
            raise InputError(
                f"Its root is <{root.tag[:50]}>, so it is no model. Give a PNML, BPMN 2.0 or PTML file."
            )
        return with_remarks(readers[root.tag](root), root)
    except InputError as error:
        raise type(error)(f"{name[:200]}: {error}").of(error.mistakes) from None


def model_from(source: Any, pool: str | None = None) -> Model:
    """A model from the path of a file, a `Model`, or one of pm4py's objects."""
    if isinstance(source, str | PathLike):
        return read_model(Path(source), pool=pool)
    return as_model(source)


def write_model(model: Model, format: FileFormat) -> bytes:
    return {"pnml": write_pnml, "bpmn": write_bpmn, "ptml": write_ptml}[format](model)
