"""Reading the parameters of the user's functions."""

from __future__ import annotations

import inspect
import sys
from typing import Any, Callable, Mapping


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """From Python 3.14 on, an annotation may name what is only imported for type checking, so none is evaluated."""
    if sys.version_info < (3, 14):
        return inspect.signature(function).parameters
    from annotationlib import Format

    return inspect.signature(function, annotation_format=Format.STRING).parameters


def takes(function: Callable[..., Any], name: str, *, among_keywords: bool) -> bool:
    """`among_keywords` counts a `**kwargs` as taking it."""
    parameters = parameters_of(function)
    return name in parameters or (among_keywords and any(each.kind is each.VAR_KEYWORD for each in parameters.values()))
