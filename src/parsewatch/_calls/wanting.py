"""Whether an answer was asked for as JSON. Programs also try `json.loads` on plain text, which is no loss."""

from itertools import islice

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.questions import Question
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, Shape, Text

_MOST_KEYS = 8


def wants_json(attempt: Attempt, parsers_shape: Shape | None = None) -> bool:
    own, reply = attempt.evidence.own, attempt.evidence.reply
    if (shape := (own and own.shape) or parsers_shape) is not None:
        return not isinstance(shape, Text)
    if attempt.sent is None or reply is None or reply.arguments:
        return False
    return attempt.sent.question.mentions_json or _follows_an_example(attempt.sent.question, reply)


def _follows_an_example(question: Question, reply: Reply) -> bool:
    """It is mostly JSON, with keys that the prompt shows."""
    value = read_reply(reply, ANY_JSON).value
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict) or not first:
        return False
    text = reply.written()
    is_mostly_json = 2 * (text.rfind("}") - text.find("{")) >= len(text)
    return is_mostly_json and all(question.quotes(f'"{key}"') for key in islice(first, _MOST_KEYS))
