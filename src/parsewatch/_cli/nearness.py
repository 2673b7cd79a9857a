"""Which functions of the scanned files are near a model call."""

import ast
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

MODEL_CALL = re.compile(
    r"(?:\.(?:completions|messages|responses)\.(?:create|parse|stream)|\.generate_content\w*|\.converse|\.invoke_model"
    r"|litellm\.a?completion|ollama\.(?:chat|generate)|(?:^|\.)_?a?(?:call|ask|query)_(?:model|llm)"
    r"|(?:llm|\blm|chain|model|agent)\w*\.a?(?:invoke|predict|chat|complete|generate|call|run)\w*|client\.chat)$",
    re.IGNORECASE,
)
_MODEL_PATH = re.compile(r"/(?:chat/completions|v1/messages|api/chat|api/generate)$|:generateContent$")
_MODELS_TEXT = re.compile(
    r"(?:raw_)?(?:llm|model)_(?:output|response|answer|reply|text)|completion|output_text|tool_calls?"
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(eq=False)
class Function:
    """Or a file's top level."""

    name: str
    lines: range
    aliases: set[tuple[str, str]]
    """How another file can import it: the last part of a module's name, and its own."""
    calls: set[str] = field(default_factory=set)
    """By dotted name."""
    imported_calls: set[tuple[str, str]] = field(default_factory=set)
    asks: bool = False
    """It calls a model, or plainly handles what one wrote."""

    def calls_here(self, names: set[str]) -> bool:
        return any(call.removeprefix("self.").removeprefix("cls.") in names for call in self.calls)


def functions_in(tree: ast.Module, path: Path) -> list[Function]:
    """Of two that hold a line, the inner comes later."""
    found, imports = [Function("", range(1 << 31), set())], {}
    waiting: list[tuple[ast.AST, Function]] = [(tree, found[0])]
    while waiting:
        node, function = waiting.pop()
        if isinstance(node, _FUNCTIONS):
            aliases = {(module, node.name) for module in (path.stem, path.absolute().parent.name)}
            found.append(function := Function(node.name, range(node.lineno, (node.end_lineno or 0) + 1), aliases))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports.update(
                {each.asname or each.name: f"{getattr(node, 'module', '')}.{each.name}" for each in node.names}
            )
        elif isinstance(node, ast.Call):
            function.calls.add(_dotted(node.func))
        function.asks = function.asks or _is_a_models(node)
        waiting += [(child, function) for child in ast.iter_child_nodes(node)]
    for function in found:
        function.asks = function.asks or any(map(_asks_a_model, function.calls))
        for root, dot, rest in (call.partition(".") for call in function.calls):
            if root in imports:
                *_, module, name = f"{imports[root]}{dot}{rest}".split(".")
                function.imported_calls.add((module, name))
    return found


class Nearness:
    """A function is near if it asks a model, calls one that does, or is called by either."""

    def __init__(self, files: list[list[Function]]) -> None:
        asking = {alias for functions in files for each in functions if each.asks for alias in each.aliases}
        self._callers: set[Function] = set()
        for functions in files:
            here = {each.name for each in functions if each.asks}
            self._callers |= {
                each for each in functions if each.asks or each.calls_here(here) or asking & each.imported_calls
            }
        self._called = {alias for each in self._callers for alias in each.imported_calls}

    def holds(self, line: int, functions: list[Function]) -> bool:
        own = next(each for each in reversed(functions) if line in each.lines)
        is_called_here = any(each.calls_here({own.name}) for each in self._callers.intersection(functions))
        return own in self._callers or is_called_here or bool(own.aliases & self._called)


@lru_cache(maxsize=1 << 16)
def _asks_a_model(call: str) -> bool:
    return MODEL_CALL.search(call) is not None


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return _dotted(node.func) if isinstance(node, ast.Call) else getattr(node, "id", "")


def _is_a_models(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and "/" in node.value[:200] and bool(_MODEL_PATH.search(node.value[-100:]))
    if isinstance(node, ast.Subscript):
        return getattr(node.slice, "value", None) == 0 and ast.unparse(node.value).rstrip("']").endswith("choices")
    name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None)
    return name is not None and _MODELS_TEXT.fullmatch(name) is not None
