"""Finding, in Python source, where a failure to read a model becomes an empty value."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsewatch._cli.nearness import MODEL_CALL

_RISKS = {
    "JSON parsing": r"(?:^|\.)(?:\w*json\w*\.loads|json_repair\.\w+|from_json|(?:parse|extract)_\w*json\w*)$",
    "validation": r"\.(?:model_validate(?:_json)?|parse_obj|parse_raw|validate_json|validate_python)$",
    "a model call": MODEL_CALL.pattern,
}
# A handler of only these is about something else.
_UNRELATED = re.compile(
    r"(?:Import|ModuleNotFound|FileNotFound|Permission|OS|IO|Cancelled|Unicode\w+)Error$|Stop\w*Iteration|KeyboardInterrupt"
)
# What is parsed or validated is plainly not a model's answer.
_OTHER_INPUT = re.compile(
    r"(?<![a-z])(?:config\w*|settings?|env|environ|getenv|cached?|headers?|jwt|claims?|credentials?|secrets?|auth|redis"
    r"|rows?|metadata|usage|cost|request|sse|b64decode|read_text|file|path|error|err)(?![a-z])"
)
_NAMES_AN_ANSWER = re.compile(r"answer|completion|llm|output|parsed|reply|response")
_LOGGING = re.compile(r"(?:^|\.)(?:print|print_exc|debug|info|warn|warning|error|exception|log|sleep)$")
_BUILDS = re.compile(
    r"^(?:list|dict|set|tuple|str|cls)$|(?:^|\.)(?!\w*(?:Err|Fail|Invalid|Malformed|Exception|JSONResponse))[A-Z]\w*"
    r"(?:\.(?:model_construct|construct|default|empty))?$|(?:^|\.)(?:response_model|schema|output_cls)$"
)
_ERRORS_TEXT = re.compile(r"(?:str|repr)\((?:e|ex|exc|err|error)\)")
_LOOP_GOES_ON = "the loop goes on without it"
_PER_ENTRY_FIX = "for entries, use `pw.read(answer, key=..., item=...)`; for whole answers, `pw.swallowed(exc)`"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


class Finding(NamedTuple):
    line: int
    what: str
    fix: str


class _Place(NamedTuple):
    """What runs after a statement, if it does not leave."""

    following: Sequence[ast.stmt]
    loop: "_Place | None"
    """What follows the enclosing loop."""
    emptied: frozenset[str]
    """Names that were last given an empty value."""


def find_silences(tree: ast.Module) -> list[Finding]:
    return sorted(_Finder(tree).in_block(tree.body, _Place((), None, frozenset())))


class _Finder:
    def __init__(self, tree: ast.Module) -> None:
        self._imports: dict[str, str] = {}
        for node in _statements(tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self._imports.update({alias.asname or alias.name: module + alias.name for alias in node.names})

    def in_block(self, block: Sequence[ast.stmt], outside: _Place) -> Iterator[Finding]:
        emptied = set(outside.emptied)
        for index, statement in enumerate(block):
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                names = _targets(statement)
                emptied = emptied | names if _is_empty(statement.value) else emptied - names
            if not _blocks(statement):
                continue
            # Only the next few statements and the last decide anything.
            following = [*block[index + 1 : index + 20], *block[index + 20 :][-1:], *outside.following]
            place = _Place(following, outside.loop, frozenset(emptied))
            yield from self._check(statement, place)
            if isinstance(statement, _FUNCTIONS):
                if self._reads_its_argument(statement):
                    continue
                place = _Place((), None, frozenset())
            elif isinstance(statement, _LOOPS):
                place = _Place((), place._replace(following=[*statement.orelse, *following]), place.emptied)
            for inner in _blocks(statement):
                yield from self.in_block(inner, place)

    def _check(self, statement: ast.stmt, place: _Place) -> Iterator[Finding]:
        if isinstance(statement, ast.Try) and (risk := self._risk(statement.body)):
            for handler in statement.handlers:
                if not _is_unrelated(handler.type) and (fate := self._fate(statement.body, handler, place)):
                    yield Finding(handler.lineno, f"{risk} fails and {fate}", _fix(handler, risk, fate))
        elif isinstance(statement, ast.With):
            caught = [
                item.context_expr for item in statement.items if self._name(item.context_expr).endswith("suppress")
            ]
            is_relevant = any(isinstance(each, ast.Call) and not all(map(_is_unrelated, each.args)) for each in caught)
            if is_relevant and (risk := self._risk(statement.body)) and (fate := self._goes_on(statement.body, place)):
                yield Finding(
                    statement.lineno,
                    f"{risk} fails and {fate}",
                    "use try, and `except Exception as exc: pw.swallowed(exc)`",
                )

    def _risk(self, body: Sequence[ast.stmt]) -> str | None:
        names = [name for call in _calls(body) if _may_concern_an_answer(name := self._name(call), call)]
        risks = [kind for kind, pattern in _RISKS.items() if any(re.search(pattern, name, re.I) for name in names)]
        if any(name.startswith("parsewatch.read") for name in names):
            # The answer is counted; a call that brings none still is not.
            risks = [kind for kind in risks if kind == "a model call"]
        return risks[-1] if risks else None

    def _fate(self, body: Sequence[ast.stmt], handler: ast.ExceptHandler, place: _Place) -> str | None:
        is_reported = any(
            self._name(call) in ("parsewatch.swallowed", "parsewatch.record") for call in _calls(handler.body)
        )
        if is_reported or any(isinstance(node, ast.Raise) for node in _statements(handler.body)):
            return None
        acts = [each for each in handler.body if not self._only_logs(each)]
        last = acts[-1] if acts else None
        if isinstance(last, ast.Return):
            return f"`{_shown(last)}` follows" if len(acts) == 1 and _returns_nothing(last, place) else None
        assignments = [each for each in acts if isinstance(each, ast.Assign | ast.AnnAssign)]
        if acts and len(assignments) == len(acts) and all(_is_empty(each.value) for each in assignments):
            return None if self._tries_again(place.following[:1]) else f"`{_shown(acts[0])}` follows"
        if not acts or (len(acts) == 1 and isinstance(last, ast.Continue | ast.Break)):
            return self._goes_on(body, place._replace(following=()) if acts else place)
        if place.loop and len(assignments) + isinstance(last, ast.Continue) == len(acts) and _leaves(body):
            return self._goes_on(body, place)  # A retry loop that keeps its last error.
        return None

    def _goes_on(self, body: Sequence[ast.stmt], place: _Place) -> str | None:
        if self._tries_again(place.following):
            return None
        if place.loop and not place.following:
            if not _leaves(body):
                return None if _rebinds_its_input(body) else _LOOP_GOES_ON
            after = place.loop
            ends_empty = not self._tries_again(after.following) and _ends_empty(body, after)
            return "the retry loop falls through to an empty value" if ends_empty else None
        return "an empty value takes its place" if _ends_empty(body, place) else None

    def _tries_again(self, following: Sequence[ast.stmt]) -> bool:
        return self._risk(following) is not None or any(isinstance(each, ast.Raise) for each in following)

    def _only_logs(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return all(map(self._only_logs, statement.body + statement.orelse))
        if not isinstance(statement, ast.Expr):
            return isinstance(statement, ast.Pass)
        value = statement.value.value if isinstance(statement.value, ast.Await) else statement.value
        return isinstance(value, ast.Constant) or bool(_LOGGING.search(self._name(value)))

    def _reads_its_argument(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
        return any(
            isinstance(decorator, ast.Call)
            and self._name(decorator) == "parsewatch.watch"
            and any(keyword.arg == "answer_arg" for keyword in decorator.keywords)
            for decorator in function.decorator_list
        )

    def _name(self, node: ast.expr) -> str:
        """The dotted name of what a call calls, with import aliases resolved."""
        parts = []
        while isinstance(node, ast.Call | ast.Attribute):
            if isinstance(node, ast.Attribute):
                parts.append(node.attr)
            node = node.value if isinstance(node, ast.Attribute) else node.func
        root = self._imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""
        return ".".join([root, *reversed(parts)])


def _fix(handler: ast.ExceptHandler, risk: str, fate: str) -> str:
    if risk == "validation" and fate == _LOOP_GOES_ON:  # One bad entry is not an unreadable answer.
        return _PER_ENTRY_FIX
    fix = f"add `pw.swallowed({handler.name or 'exc'})` to the handler"
    return fix if handler.name else f"catch it `as exc` and {fix}"


def _may_concern_an_answer(name: str, call: ast.Call) -> bool:
    if not any(re.search(_RISKS[kind], name, re.I) for kind in ("JSON parsing", "validation")):
        return True
    given = " ".join(map(ast.unparse, call.args)).lower()
    # Libraries use validate_python far more often to narrow a type than to check an answer.
    if name.endswith("validate_python") and not _NAMES_AN_ANSWER.search(given):
        return False
    return not _OTHER_INPUT.search(given)


def _blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    return [block for part in parts for name in ("body", "orelse", "finalbody") if (block := getattr(part, name, None))]


def _statements(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        yield statement
        for inner in _blocks(statement):
            yield from _statements(inner)


def _calls(block: Sequence[ast.stmt]) -> list[ast.Call]:
    own = (statement for statement in block if not isinstance(statement, (*_FUNCTIONS, ast.ClassDef)))
    return [node for statement in own for node in ast.walk(statement) if isinstance(node, ast.Call)]


def _targets(statement: ast.Assign | ast.AnnAssign) -> set[str]:
    return set(map(ast.unparse, statement.targets if isinstance(statement, ast.Assign) else [statement.target]))


def _is_unrelated(caught: ast.expr | None) -> bool:
    kinds = caught.elts if isinstance(caught, ast.Tuple) else [caught]
    return all(kind is not None and _UNRELATED.search(ast.unparse(kind)) for kind in kinds)


def _is_empty(node: ast.expr | None) -> bool:
    if isinstance(node, ast.Constant):
        return not node.value and node.value is not False
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return all(map(_is_empty, node.elts))
    if isinstance(node, ast.Dict):
        return all(map(_is_made_up, node.values))
    if isinstance(node, ast.Call):
        parts = [*node.args, *(each.value for each in node.keywords)]
        return bool(_BUILDS.search(ast.unparse(node.func))) and all(map(_is_made_up, parts))
    return isinstance(node, ast.Name) and re.match(r"_?(?:default|fallback|empty)", node.id, re.I) is not None


def _is_made_up(node: ast.expr) -> bool:
    """A part of a sentinel or a default-built model, which owes nothing to the answer."""
    is_message = isinstance(node, ast.JoinedStr) or _ERRORS_TEXT.fullmatch(ast.unparse(node))
    is_fixed = isinstance(node, ast.Constant | ast.UnaryOp) or (isinstance(node, ast.Attribute) and node.attr.isupper())
    return bool(is_message or is_fixed or _is_empty(node))


def _returns_nothing(statement: ast.Return, place: _Place) -> bool:
    return statement.value is None or _is_empty(statement.value) or ast.unparse(statement.value) in place.emptied


def _leaves(body: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Return | ast.Break) for node in _statements(body))


def _ends_empty(body: Sequence[ast.stmt], place: _Place) -> bool:
    assigned = [_targets(node) for node in _statements(body) if isinstance(node, ast.Assign | ast.AnnAssign)]
    if any(names & place.emptied for names in assigned):
        return True
    if not place.following:
        return any(isinstance(node, ast.Return) and node.value for node in _statements(body))
    first = next((each for each in place.following if not isinstance(each, ast.Expr)), None)
    return isinstance(first, ast.Return) and _returns_nothing(first, place)


def _rebinds_its_input(body: Sequence[ast.stmt]) -> bool:
    """`value = json.loads(value)`: on failure the text stays, and nothing is lost."""
    last = body[-1]
    return isinstance(last, ast.Assign) and isinstance(last.value, ast.Call) and len(body) == 1


def _shown(statement: ast.stmt) -> str:
    return ast.unparse(statement)[:60]
