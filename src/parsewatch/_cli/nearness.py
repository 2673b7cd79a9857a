"""Which functions of the scanned files are near a model call."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

MODEL_CALL = re.compile(
    r"(?:\.(?:completions|messages|responses)\.(?:create|parse|stream)|\.generate_content\w*|\.converse|\.invoke_model"
    r"|litellm\.a?completion|ollama\.(?:chat|generate)|(?:^|\.)_?a?(?:call|ask|query)_(?:model|llm)"
    r"|(?:llm|\blm|chain|model|agent)\w*\.a?(?:invoke|predict|chat|complete|generate|call|run)\w*|client\.chat)$",
    re.IGNORECASE,
)
_MODEL_PATH = re.compile(r"/(?:chat/completions|v1/messages|api/chat|api/generate)$|:generateContent$")
_MODELS_TEXT = re.compile(
    r"choices\[0\]|\.output_text$|^(?:raw_)?(?:llm|model)_(?:output|response|answer|reply|text)$|^completion$"
)


class Function(NamedTuple):
    """Or a file's top level."""

    name: str
    lines: range
    calls: frozenset[str]
    """The last part of each name that it calls."""
    imported_calls: frozenset[str]
    asks: bool
    """It calls a model, or plainly handles what one wrote."""


def functions_in(tree: ast.Module) -> list[Function]:
    """The innermost comes last."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    imported = {alias.asname or alias.name.partition(".")[0] for node in imports for alias in node.names}
    found = []
    for scope in (tree, *(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))):
        nodes = list(_own_nodes(scope))
        names = [_dotted(node.func) for node in nodes if isinstance(node, ast.Call)]
        found.append(
            Function(
                getattr(scope, "name", ""),
                range(getattr(scope, "lineno", 0), getattr(scope, "end_lineno", 1 << 31) + 1),
                frozenset(name.rpartition(".")[2] for name in names),
                frozenset(name.rpartition(".")[2] for name in names if name.partition(".")[0] in imported),
                any(map(MODEL_CALL.search, names)) or any(map(_is_a_models, nodes)),
            )
        )
    return found


class Nearness:
    """A function is near if it asks a model, calls one that does, or is called by either."""

    def __init__(self, files: list[list[Function]]) -> None:
        self._asking = {each.name for functions in files for each in functions if each.asks}
        self._called = {
            name for functions in files for each in self._callers(functions) for name in each.imported_calls
        }

    def holds(self, line: int, functions: list[Function]) -> bool:
        own = next(each for each in reversed(functions) if line in each.lines)
        callers = self._callers(functions)
        return own in callers or own.name in self._called or any(own.name in each.calls for each in callers)

    def _callers(self, functions: list[Function]) -> list[Function]:
        here = {each.name for each in functions if each.asks}
        return [each for each in functions if each.asks or here & each.calls or self._asking & each.imported_calls]


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            waiting += ast.iter_child_nodes(node)


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return f"{_dotted(node.value)}[{node.slice.value!r}]".replace("['choices']", ".choices")
    return _dotted(node.func) if isinstance(node, ast.Call) else getattr(node, "id", getattr(node, "arg", ""))


def _is_a_models(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and _MODEL_PATH.search(node.value[-100:]) is not None
    is_a_name = isinstance(node, ast.Attribute | ast.Subscript | ast.Name | ast.arg)
    return is_a_name and _MODELS_TEXT.search(_dotted(node)) is not None
