"""A fitted model as the C library holds it."""

import os
import re
import warnings
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from . import _native

type Values = dict[str, Any]
type FilePath = str | os.PathLike[str]


def convert_message_indices(message: str) -> str:
    """Converts the library's row and column numbers, which count from 1, to indices."""

    def convert(match: re.Match[str]) -> str:
        column = f", column {int(match[3]) - 1}" if match[3] else ""
        return f"{'X: ' if match[1] else ''}row {int(match[2]) - 1}{column}"

    return re.sub(r"^(the table: )?row (\d+)(?:, (?:feature|column) (\d+))?", convert, message)


def warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))


def run_operation(operation: str, request: Values) -> Values:
    """Calls the binding, and locates any invalid cell by its Python indices."""
    try:
        return _native.run(operation, request)
    except ValueError as error:
        cells = request["cells"].T if "cells" in request else request.get("x")
        if cells is not None and len(infinities := np.argwhere(np.isinf(cells))):
            row, column = infinities[0].tolist()
            name = request["names"][column] if request.get("names") else column
            message = f"X has an infinity at row {row}, column {name!r}; use NaN for a missing cell"
        else:
            message = convert_message_indices(str(error))
        raise ValueError(message) from None


class Summary(str):
    """Text that a prompt or a notebook displays without quotes or escapes."""

    def __repr__(self) -> str:
        return str(self)


class Model:
    """The immutable parameters of a fitted estimator, which has it as `model_`.

    Unlike an estimator, it stays fitted through `sklearn.base.clone`, and so can be an `init`.
    """

    def __init__(self, handle: object) -> None:
        self._handle = handle

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads a model file."""
        os.stat(path)  # for Python's own FileNotFoundError
        return cls(run_operation("load", {"path": os.fsencode(os.path.abspath(path))})["model"])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Reads the contents of a model file."""
        return cls(run_operation("deserialise", {"bytes": content})["model"])

    def save(self, path: FilePath) -> None:
        """Writes a model file. A failure leaves any earlier file unchanged."""
        run_operation("save", {"model": self._handle, "path": os.fsencode(os.path.abspath(path))})

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        return bytes(run_operation("serialise", {"model": self._handle})["bytes"])

    def summary(self) -> Summary:
        """The parameters of every component, as `semimix show` prints them."""
        first_number = 0 if self._description["has_clusters"] else None
        request = {"model": self._handle, "first_class_number": first_number}
        return Summary(run_operation("summarise", request)["summary"][0].rstrip("\n"))

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @cached_property
    def _description(self) -> Values:
        description = run_operation("describe", {"model": self._handle})
        for array in description.values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False  # these are copies, so a write would have no effect
        return description

    @cached_property
    def _levels(self) -> list[list[str]]:
        """The names of each input's levels. A numeric input has none."""
        counts, names = self._description["level_counts"].tolist(), self._description["levels"]
        return [names[end - n : end] for n, end in zip(counts, accumulate(counts), strict=True)]
