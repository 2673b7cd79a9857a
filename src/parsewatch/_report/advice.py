"""The first thing to do about each cause of a loss. The runbooks say more."""

from parsewatch._events import Outcome

ADVICE = {
    Outcome.TRUNCATED: "Raise the token cap or send less input.",
    Outcome.UNBALANCED_JSON: "Check for a cut-off, and raise the token cap or turn on structured output.",
    Outcome.MALFORMED_JSON: "Turn on the provider's structured output.",
    Outcome.NO_JSON_FOUND: "Turn on structured output, and tell the model what to write when it finds nothing.",
    Outcome.MISSING_KEY: "Make the prompt and the schema name the same keys.",
    Outcome.SCHEMA_MISMATCH: "Find the failing field, and make the prompt and the schema agree on it.",
    Outcome.AMBIGUOUS_JSON: "Take the example out of the prompt.",
    Outcome.PARSER_FAILED: "Fix your parser. See parser= in the log for the line that failed.",
    Outcome.EMPTY_RESPONSE: "Check that the input is not empty, and that reasoning does not use up the token cap.",
    Outcome.REFUSED: "Look at the inputs; a retry seldom helps.",
    Outcome.FILTERED: "Look at the inputs; a retry seldom helps.",
    Outcome.OVERSIZED: "Set a token cap; the model is looping.",
    Outcome.TIMEOUT: "Check the provider's status page and your deadline.",
    Outcome.PROVIDER_ERROR: "Check the provider's status page, your quota and your key.",
    Outcome.OTHER_ERROR: "Look at the exception that the step raises or swallows.",
}
FOR_STAGE = {
    "validation": "Find the failing field, and make the prompt and the schema agree on it.",
    "parser": "Look for a new fence or key that your parser does not expect.",
}
FOR_EMPTY_PARSES = "If the function is that answer's parser, say so with answer_arg= to have the answer checked."
FOR_UNCHECKED = (
    'To have it checked, declare a shape on a @pw.watch around the request: key="items", schema=, or parse=str for '
    "free text. A watch gets its answers from `parsewatch run`, pw.instrument or answer_arg=."
)
