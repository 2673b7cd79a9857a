"""No model text leaves, and memory and series are bounded."""

import traceback

import pytest
from opentelemetry.sdk.trace import TracerProvider
from pydantic import BaseModel, ConfigDict, field_validator
from pydantic_core import PydanticCustomError
from support.answers import chat
from support.metrics import Metrics
from support.processes import finish, script

import parsewatch as pw

MARKER = "zq7secret"


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")
    qty: int
    sizes: dict[str, int] = {}
    note: str = ""

    @field_validator("note")
    @classmethod
    def quote_it(cls, note):
        raise PydanticCustomError(note, note)


@pytest.mark.parametrize(
    "answer",
    [
        f"I think {MARKER}",
        f'{{"{MARKER}": "{MARKER}',
        f'{{"{MARKER}": 1, "{MARKER}": 2}}',
        f'{{"qty": "{MARKER}", "{MARKER}": 1, "sizes": {{"{MARKER}": "x"}}, "note": "{MARKER}"}}',
        f'[{{"qty": 1, "sizes": {{"{MARKER}": 1}}}}, {{"qty": 1, "{MARKER}": 1}}]',
        chat(None, refusal=MARKER),
        chat(MARKER, MARKER),
        {"role": "assistant", "content": "parsed data that looks like a message", "model": MARKER},
        {"error": {"message": "or like an error", "type": "t"}, "model": MARKER},
    ],
)
def test_a_marker_in_an_answer_appears_nowhere(answer, metrics, caplog, capsys):
    def leaky(event):
        raise ValueError(answer)

    seen = []
    pw.configure(sinks=[seen.append, leaky])
    with (
        TracerProvider().get_tracer("test").start_as_current_span("span") as span,
        pw.watch("step", schema=Entry) as call,
    ):
        for shape in ({"schema": Entry}, {"item": Entry}):
            seen.append(reading := pw.read(answer, **shape, repair=leaky))
            try:
                Entry.model_validate_json(str(answer))
            except ValueError as error:
                pw.swallowed(error)
            try:
                reading.unwrap(allow_empty=False)
            except ValueError as error:
                assert (error.__cause__, error.__context__) == (None, None)
                seen += [error, vars(error), traceback.format_exception(error)]
        seen += [pw.read_text(answer, float), reading.field_errors, pw.spoke(answer)]
    seen += [call.receipt.model_dump(), metrics.text(), span.to_json(), capsys.readouterr(), *map(vars, caplog.records)]
    assert "unreadable_answer" in caplog.text
    assert MARKER not in repr(seen)


def test_callers_names_stay_text(metrics, caplog):
    name = 'a"b\\\n\x1b[31m\ud800' + "x" * 500
    with pw.watch(name, model_name=name, prompt_version=name) as call:
        pw.read("[")
        pw.rules({name: True, name + "y": True})
        pw.kept(name, 1, 1)
    assert len(metrics.by("rule_tries_total", "rule")) == 2
    assert all(
        value.isprintable() and len(value) <= 120 for each in metrics.samples() for value in each.labels.values()
    )
    assert caplog.records[0].getMessage().isprintable()
    assert call.receipt.model_dump_json()


@pytest.mark.parametrize(
    ("statement", "counter", "most_series"),
    [
        ('pw.record("ok", model_name=str(n))', "answers_total", 200),
        ('pw.record("ok", step=str(n))', "answers_total", 20_000),
        ("pw.rules({n: True})", "rule_tries_total", 2_200),
        ('pw.record("ok" if n % 2 else "timeout")', "answers_total", 200),
    ],
    ids=["models", "steps", "rules", "answers"],
)
def test_a_quarter_of_a_million_leave_memory_and_series_bounded(statement, counter, most_series, tmp_path):
    source = f"""
    import sys, time, prometheus_client, parsewatch as pw
    def blocks():
        time.sleep(1)  # For the clock to finish its round.
        return sys.getallocatedblocks()
    with pw.watch("step", retrying=True):
        for n in range(250_000):
            {statement}
            if n == 50_000:
                early = blocks()
        assert blocks() < early * 1.05
    print(prometheus_client.generate_latest().decode())
    """
    output = finish(script(tmp_path, source)).stdout
    metrics = Metrics(lambda: output)
    assert (metrics.total(counter), len(metrics.samples()) < most_series) == (250_000, True)
