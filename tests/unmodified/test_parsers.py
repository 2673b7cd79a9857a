"""What the program's own parsers make of an answer is evidence. Each function of the program is one case."""

import re

import pytest
from support.provider import run_unmodified

pytestmark = pytest.mark.xdist_group("parsers")

PROGRAM = """
import ast, json, re, threading
from contextlib import closing, suppress
import httpx, joblib, json_repair, jsonschema, pydantic, yaml
from pydantic_core import from_json
from asking import URL, ask as send, body, client

class Item(pydantic.BaseModel):
    name: str
    qty: int

class Order(pydantic.BaseModel):
    items: list[Item]

class Lenient(pydantic.BaseModel):
    items: list[Item] = []

JSON = {"response_format": {"type": "json_object"}}

def schema(model):
    untitled = {**model.model_json_schema(), "title": "?"}
    return {"response_format": {"type": "json_schema", "json_schema": {"schema": untitled}}}

def plain_loads(n): json.loads(send(f"good: {n}"))
def never_parsed(n): send(f"good: {n}")
def fence_breaks_loads(n): json.loads(send(f"fenced: {n}", **JSON))
def prompt_mentions_json(n): json.loads(send(f"fenced: as JSON {n}"))
def prose_for_json(n): json.loads(send(f"prose: as JSON {n}"))
def loads_tried_on_plain_text(n): json.loads(send(f"prose: tell me {n}"))
def fence_breaks_pydantic(n): Order.model_validate_json(send(f"fenced: {n}", **JSON))
def validator_refuses(n): Order(**json.loads(send(f"mistyped: {n}", **JSON)))
def adapter_refuses(n): pydantic.TypeAdapter(Order).validate_json(send(f"mistyped: {n}", **JSON))
def jsonschema_refuses(n): jsonschema.validate(json.loads(send(f"misnamed: {n}", **JSON)), {"required": ["items"]})
def default_hides_a_key(n): Lenient.model_validate_json(send(f"misnamed: {n}", **schema(Lenient)))
def no_schema_no_error(n): json.loads(send(f"misnamed: {n}", **JSON)).get("items", [])
def repair_mends(n): json_repair.loads(send(f"comma: {n}", **JSON))
def repair_closes_a_cut(n): json_repair.loads(send(f"cut: {n}", **JSON))
def repair_gives_up(n): json_repair.loads(send(f"prose: as JSON {n}"))
def regex_mends(n): json.loads(send(f"comma: {n}", **JSON).replace(",}", "}"))

def yaml_mends(n): yaml.safe_load(send(f"comma: {n}", **JSON))
def literal_eval_mends(n): ast.literal_eval(send(f"comma: {n}", **JSON))

def pieces(prompt):
    with httpx.stream("POST", f"{URL}/chat/completions", json=body(prompt, stream=True, **JSON)) as response:
        events = [json.loads(line[6:]) for line in response.iter_lines() if line]
    return [event["choices"][0]["delta"].get("content", "") for event in events]

def stream_is_parsed_at_each_chunk(n):
    text = ""
    for piece in pieces(f"good: {n}")[:-2]:
        with suppress(ValueError):
            json.loads(text := text + piece)

def fence_breaks_a_stream(n): json.loads("".join(pieces(f"fenced: {n}")))

def entries(text): return json.loads(text)["items"]
def first_entry_stops_all(n): [Item(**each) for each in entries(send(f"bad_0: {n}", **JSON))]
def second_entry_stops_all(n): [Item(**each) for each in entries(send(f"bad_1: {n}", **JSON))]

def keep_valid(entries, models=(Item,)):
    for entry in entries:
        for model in models:
            with suppress(ValueError):
                model(**entry)

def first_entry_is_dropped(n): keep_valid(entries(send(f"bad_0: {n}", **JSON)))
def last_entry_is_dropped(n): keep_valid(entries(send(f"bad_2: {n}", **JSON)))
def watched_entry_is_dropped(n):
    import parsewatch as pw
    pw.watch("app.watched_entry_is_dropped", key="items")(lambda: keep_valid(entries(send(f"bad_1: {n}"))) or [1, 2])()

def every_entry_is_dropped(n): keep_valid(entries(send(f"bad_012: {n}", **JSON)))
def entries_fit_a_second_model(n): keep_valid(entries(send(f"bad_none: {n}", **JSON)), (Order, Item))

def growing(prompt):
    request = client.build_request("POST", f"{URL}/slow/chat/completions", json=body(prompt, stream=True, **JSON))
    return texts_so_far(client.send(request, stream=True))

def texts_so_far(response):
    with closing(response):
        text = ""
        for line in filter(None, response.iter_lines()):
            yield (text := text + json.loads(line[6:])["choices"][0]["delta"].get("content", ""))

def arriving(texts):
    seen = 0
    for text in texts:
        found = re.findall(r'{"name[^}]*}', text)
        yield from map(json.loads, found[seen:])
        seen = len(found)

def entry_ends_a_stream(n): [Item(**each) for each in arriving(growing(f"bad_1: {n}"))]
def last_entry_ends_a_stream(n): [Item(**each) for each in arriving(growing(f"bad_last: {n}"))]
def entry_is_dropped_from_a_stream(n): keep_valid(arriving(growing(f"bad_0: {n}")))

def partial_value_ends_a_stream(n):
    for text in growing(f"bad_0: {n}"):
        if "few" in text:
            pydantic.TypeAdapter(Order).validate_python(from_json(text, allow_partial="trailing-strings"))

def partial_values_fail_until_whole(n):
    for text in growing(f"bad_none: {n}"):
        with suppress(ValueError):
            Order.model_validate(from_json(text, allow_partial=True))

def reader_leaves_a_stream(n):
    for text in growing(f"bad_none: {n}"):
        with suppress(ValueError):
            Order.model_validate(from_json(text, allow_partial=True))
        if "bolt" in text:
            break

def model_goes_to_a_worker_by_value(n):
    def model_goes_to_a_worker_by_value():  # Python 3.10 names a step after the inner function alone.
        with suppress(ValueError):
            Order.model_validate_json(send(f"mistyped: {n}", **JSON))
    joblib.Parallel(2)([joblib.delayed(model_goes_to_a_worker_by_value)()])

def chat_inside_a_handler(n):
    try:
        raise RuntimeError("no running event loop")
    except RuntimeError:
        text = send(f"limit: {n}")
        send(f"good: go on from {text}")

def second_cut_works(n):
    text = send(f"fenced: {n}", **JSON)
    try:
        json.loads(text)
    except ValueError:
        json.loads(re.search(r"{.*}", text).group())

def raw_decode_works(n):
    text = send(f"fenced: {n}", **JSON)
    json.JSONDecoder().raw_decode(text, text.index("{"))

def second_validator_accepts(n):
    data = json.loads(send(f"good: {n}", **JSON))
    with suppress(ValueError):
        Item(**data)
    Order(**data)

def other_text_fails(n):
    json.loads(send(f"good: {n}", **JSON))
    json.loads("{not an answer")

def another_thread_fails(n):
    def parse(text):
        with suppress(ValueError):
            json.loads(text)
    thread = threading.Thread(target=parse, args=[send(f"fenced: {n}", **JSON)])
    thread.start()
    thread.join()

def retry_after_failure(n):
    try:
        json.loads(send(f"fenced: {n}", **JSON))
    except ValueError:
        json.loads(send(f"good: {n}", **JSON))

def later_success_erases_nothing(n):
    with suppress(ValueError):
        json.loads(send(f"fenced: {n}", **JSON))
    json.loads(send(f"fenced: another {n}", **JSON).split("```")[1][4:])

def second_parse_erases_nothing(n):
    with suppress(ValueError):
        Order.model_validate_json(send(f"fenced: {n}", **JSON))
    text = send(f"good: another {n}", **JSON)
    for _ in range(2):
        json.loads(text), Order(**json.loads(text))

def batch_of_twins(n):
    for text in [send(f"{kind}: {n} {kind}", **JSON) for kind in ("fenced", "good")]:
        with suppress(ValueError):
            Order.model_validate_json(text)

for name in CASES:
    with suppress(ValueError, jsonschema.ValidationError):
        globals()[name](name.replace("json", ""))
"""
# The outcomes of its answers, and how many were lost.
CASES = {
    "chat_inside_a_handler": (["truncated", "unverified"], 1),
    "first_entry_stops_all": (["parser_failed"], 1),
    "second_entry_stops_all": (["parser_failed"], 1),
    "first_entry_is_dropped": (["ok"], 0),
    "last_entry_is_dropped": (["ok"], 0),
    "watched_entry_is_dropped": (["ok"], 0),
    "every_entry_is_dropped": (["parser_failed"], 1),
    "entries_fit_a_second_model": (["ok"], 0),
    "entry_ends_a_stream": (["parser_failed"], 1),
    "last_entry_ends_a_stream": (["parser_failed"], 1),
    "entry_is_dropped_from_a_stream": (["ok"], 0),
    "partial_value_ends_a_stream": (["parser_failed"], 1),
    "partial_values_fail_until_whole": (["ok"], 0),
    "reader_leaves_a_stream": ([], 0),
    "model_goes_to_a_worker_by_value": (["parser_failed"], 1),
    "plain_loads": (["ok"], 0),
    "never_parsed": (["unverified"], 0),
    "fence_breaks_loads": (["parser_failed"], 1),
    "prompt_mentions_json": (["parser_failed"], 1),
    "prose_for_json": (["no_json_found"], 1),
    "loads_tried_on_plain_text": (["unverified"], 0),
    "fence_breaks_pydantic": (["parser_failed"], 1),
    "validator_refuses": (["parser_failed"], 1),
    "adapter_refuses": (["parser_failed"], 1),
    "jsonschema_refuses": (["parser_failed"], 1),
    "default_hides_a_key": (["missing_key"], 1),
    "no_schema_no_error": (["ok"], 0),
    "repair_mends": (["repaired"], 0),
    "repair_closes_a_cut": (["unbalanced_json"], 1),
    "repair_gives_up": (["no_json_found"], 1),
    "regex_mends": (["repaired"], 0),
    "yaml_mends": (["repaired"], 0),
    "literal_eval_mends": (["repaired"], 0),
    "stream_is_parsed_at_each_chunk": (["ok"], 0),
    "fence_breaks_a_stream": (["parser_failed"], 1),
    "second_cut_works": (["ok"], 0),
    "raw_decode_works": (["ok"], 0),
    "second_validator_accepts": (["ok"], 0),
    "other_text_fails": (["ok"], 0),
    "another_thread_fails": (["parser_failed"], 1),
    "retry_after_failure": (["ok", "parser_failed"], 0),
    "second_parse_erases_nothing": (["ok", "parser_failed"], 1),
    "batch_of_twins": (["ok", "parser_failed"], 1),
    "later_success_erases_nothing": (["ok", "parser_failed"], 1),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_unmodified(tmp_path_factory.mktemp("parsers"), f"CASES = {list(CASES)}\n{PROGRAM}")


def step_of(case, metrics):
    (step,) = [step for step in metrics.by("requests_total", "step") if re.match(rf"app\.{case}\b", step)]
    return step


@pytest.mark.parametrize("case", CASES)
def test_the_parser_is_heard(case, finished):
    metrics = finished[0]
    step = step_of(case, metrics)
    outcomes, lost = CASES[case]
    assert (metrics.outcomes(step=step), metrics.unreadable(step=step).get("false", 0)) == (
        dict.fromkeys(outcomes, 1),
        lost,
    )


def test_an_entry_that_the_validator_refuses_is_dropped_at_the_stage_parser(finished):
    metrics = finished[0]
    dropping = {step_of(case, metrics) for case in CASES if re.search("(t_|d_|^)entry_is_dropped", case)}
    assert metrics.by("stage_in_total", "step", stage="parser") == dict.fromkeys(dropping, 3)
    assert metrics.by("stage_out_total", "step", stage="parser") == dict.fromkeys(dropping, 2)


def test_the_log_names_the_line_that_failed_and_holds_no_text(finished):
    metrics, done = finished
    line = 2 + PROGRAM.splitlines().index('def fence_breaks_loads(n): json.loads(send(f"fenced: {n}", **JSON))')
    (logged,) = [each for each in done.stderr.splitlines() if "fence_breaks_loads" in each]
    assert f"parser=app:{line}" in logged.split()
    assert "bolt" not in done.stderr + metrics.text()
    assert not metrics.problems()
