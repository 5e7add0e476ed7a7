"""mypy checks the package against _core.pyi, and this checks that against the extension."""

import ast
import re
from pathlib import Path

import pytest
from tenfold import _core

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text("utf-8"))
CLASSES = [node for node in STUB.body if isinstance(node, ast.ClassDef)]


def declared(body):
    return {
        node.target.id if isinstance(node, ast.AnnAssign) else node.name
        for node in body
        if isinstance(node, (ast.AnnAssign, ast.ClassDef, ast.FunctionDef))
    }


def public(names):
    return {name for name in names if not name.startswith("__")}


def parameters(function):
    """How many there are, and the names of those with defaults."""
    given = function.args
    positional = [p.arg for p in given.posonlyargs + given.args]
    optional = positional[len(positional) - len(given.defaults) :]
    return len(positional), optional + [p.arg for p in given.kwonlyargs]


def actual_parameters(function):
    lines = [re.sub(r"\\\d+", "None", overload[0]) for overload in function.__nb_signature__]
    return [parameters(ast.parse(f"{line}: ...").body[0]) for line in lines]


def test_the_same_names():
    assert public(declared(STUB.body)) == public(dir(_core))
    for node in CLASSES:
        assert public(declared(node.body)) == public(dir(getattr(_core, node.name)))


@pytest.mark.parametrize("owner", ["", "Accumulator"])
def test_the_same_parameters(owner):
    body = next((node.body for node in CLASSES if node.name == owner), STUB.body)
    functions = [node for node in body if isinstance(node, ast.FunctionDef)]
    assert functions
    for name in {function.name for function in functions}:
        actual = getattr(getattr(_core, owner) if owner else _core, name)
        overloads = [parameters(function) for function in functions if function.name == name]
        if hasattr(actual, "__nb_signature__"):
            assert overloads == actual_parameters(actual), name
            continue
        [(count, optional)] = overloads
        assert not optional, name
        is_open = any(function.args.vararg for function in functions if function.name == name)
        with pytest.raises(TypeError, match="expected" if is_open else f"expected {count} "):
            actual(*[None] * 99)


def test_a_reduction_refuses_a_keyword_that_it_does_not_know():
    required = (_core.REDUCTIONS["sum"], [1, 2], *[None] * 4, True, False, None)
    assert _core.reduce(*required, initial=4) == 7
    with pytest.raises(TypeError, match="colour"):
        _core.reduce(*required, colour=4)
