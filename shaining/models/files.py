"""Models from and to PNML and BPMN files."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.files.safe_xml import parse_xml
from shaining.models.bpmn import read_bpmn, write_bpmn
from shaining.models.model import Model
from shaining.models.outputs import as_model
from shaining.models.pnml import read_pnml, write_pnml

__all__ = ["parse_model", "read_model", "write_bpmn", "write_model", "write_pnml"]


def read_model(path: str | Path, name: str | None = None) -> Model:
    """A PNML or BPMN file, told apart by its content. Errors call it `name`, by default the file's own."""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name or path} cannot be opened: {error.strerror}. Check the path.") from None
    return parse_model(data, name or Path(path).name)


def parse_model(data: bytes, name: str = "The model") -> Model:
    try:
        if len(data) > limits.MAX_MODEL_BYTES:
            raise LimitError(f"It is past the limit of {limits.MAX_MODEL_BYTES:,} bytes for a model.")
        if b"<" not in data.lstrip()[:8]:
            raise InputError("It is empty or no XML. Give a PNML or BPMN 2.0 file, unpacked.")
        root = parse_xml(data)
        if root.tag not in ("pnml", "definitions"):
            raise InputError(
                f"Its root is <{root.tag[:50]}>, so it is no model. Give a PNML or BPMN 2.0 file."
            )
        return Model(read_pnml(root) if root.tag == "pnml" else read_bpmn(root))
    except InputError as error:
        raise type(error)(f"{name[:200]}: {error}") from None


def model_from(source: Any) -> Model:
    """From a file, a `Model`, or one of pm4py's."""
    if isinstance(source, str | PathLike):
        return read_model(Path(source))
    return as_model(source)


def write_model(model: Model, format: Literal["pnml", "bpmn"]) -> bytes:
    return write_pnml(model) if format == "pnml" else write_bpmn(model)
