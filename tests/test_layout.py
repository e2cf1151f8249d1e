"""Imports point one way, and each library that needs care has one user."""

import ast
from functools import partial
from inspect import getmembers, isclass, isfunction, signature
from pathlib import Path

import pytest

import vera_retriever

PACKAGE = Path(__file__).parents[1] / "vera_retriever"
LAYERS = """errors progress pages settings temporary text documents model store units evidence vision models
ranking search answering indexing index adapters heads evaluation fitting serving __init__ cli""".split()
READER_LAYERS = "layout ocr pdf typeset formats".split()
ONLY_USER = {"pymupdf": "documents", "lancedb": "store", "Stemmer": "text", "onnxruntime": "model"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def modules():
    return [(path.relative_to(PACKAGE).with_suffix("").parts, path) for path in PACKAGE.rglob("*.py")]


@pytest.mark.parametrize(("within", "layers"), [((), LAYERS), (("documents",), READER_LAYERS)])
def test_each_part_imports_only_parts_above_it(within, layers):
    depth, prefix = len(within), ["vera_retriever", *within]
    upward = [
        (str(path), name)
        for parts, path in modules()
        if parts[:depth] == within and (not within or parts[depth] in layers)
        for name in imports(path)
        if name[: depth + 1] == prefix
        and set(name[depth + 1 : depth + 2]) & set(layers[layers.index(parts[depth]) + 1 :])
    ]
    assert upward == []


def test_libraries_that_need_care_have_one_user():
    users = {
        (name[0], parts[0]) for parts, path in modules() for name in imports(path) if name[0] in ONLY_USER
    }
    assert users <= set(ONLY_USER.items())


def test_the_public_signatures_can_be_inspected():
    """Frameworks and `help` evaluate annotations, which may name what is imported for type checking only."""
    classes = [
        each for each in map(partial(getattr, vera_retriever), vera_retriever.__all__) if isclass(each)
    ]
    methods = [
        m
        for cls in classes
        for name, m in getmembers(cls, isfunction)
        if name[0] != "_" or name == "__init__"
    ]
    assert len([signature(method) for method in methods if "vera" in method.__module__]) > 20
