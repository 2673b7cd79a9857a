"""What a call knows that belongs in a captured fixture."""

from parsewatch._calls.state import CallState, Prompt
from parsewatch._hooks.capture import import_path
from parsewatch._metrics.ledger import StepMeter, as_label
from parsewatch._reading.reading import AnyReading
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import Shape
from parsewatch._runtime import runtime


def capture_answer(
    call: CallState | None,
    meter: StepMeter,
    reading: AnyReading,
    reply: Reply,
    model: str | None,
    shape: Shape | None,
    prompt: Prompt | None,
    pick: str | None,
) -> str | None:
    assert runtime.capture is not None
    attached = (each.prompt for each in call.lineage() if each.prompt) if call else ()
    prompt = prompt or next(iter(attached), Prompt())
    name, is_new = runtime.capture.save(
        step=meter.label,
        outcome=reading.outcome,
        text=reply.written(),
        model=model and as_label(model),
        finish_reason=reply.stop,
        key=shape and shape.key,
        schema_type=shape and import_path(shape.schema),
        item_type=shape and import_path(shape.item),
        pick=pick,
        is_json=shape is not None,
        prompt=prompt.content,
        params=prompt.params,
    )
    if name and is_new and call is not None:
        call.fixtures = [*(call.fixtures or ()), name]
    return name


def complete_fixtures(call: CallState, meter: StepMeter) -> None:
    prompt, params = call.prompt or (None, None)
    for name in call.fixtures or ():
        if runtime.capture:
            with runtime.guard("cannot capture an answer", meter.label):
                runtime.capture.amend(name, returned_items=call.items, prompt=prompt, params=params)
