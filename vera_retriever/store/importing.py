"""LanceDB's first import, which takes longer than a search."""

import os
from functools import partial
from importlib import import_module
from unittest.mock import patch

import pydantic


def import_lancedb() -> None:
    # Its warnings, such as for an empty partition, give users nothing to act on.
    os.environ.setdefault("LANCEDB_LOG", "error")
    # It brings a REST client that is never called. Building that one's validators is left to their first use.
    later = pydantic.ConfigDict(defer_build=True)
    with (
        patch.object(pydantic, "validate_call", partial(pydantic.validate_call, config=later)),
        patch.dict(pydantic.BaseModel.model_config, later),
    ):
        import_module("lancedb")
