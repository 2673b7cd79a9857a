"""The paths on which models are asked."""

import re

# Only a model is asked on these. On the others so is many a service, and the body has to name a model too.
MODELS_PATH = re.compile(r"(?:/chat/completions|:(?:streamG|g)enerateContent|/converse(?:-stream)?)/?$")
COMMON_PATH = re.compile(
    r"(?:/(?:completions?|responses|messages|interactions|invocations|invoke|invoke-with-response-stream"
    r"|api/chat|api/generate|v2/chat)|:(?:streamR|r)awPredict)/?$"
)
# Of those, the ones whose server or path says which model it is.
NAMING_PATH = re.compile(r"(?:/completion|/invocations|/model/.+/invoke[\w-]*|awPredict)/?$")
# Where an answer that is made in the background is fetched.
POLL_PATH = re.compile(r"/(?:responses|interactions)/(?P<id>[^/]+)$")
BEDROCK_PATHS = {
    "Converse": "/converse",
    "ConverseStream": "/converse-stream",
    "InvokeModel": "/invoke",
    "InvokeModelWithResponseStream": "/invoke-with-response-stream",
}


def path_of(url: object) -> str:
    """With whatever stands before it, since only its end is looked at."""
    return "/" + str(url).partition("?")[0].partition("#")[0]


def may_ask_a_model(path: str) -> bool:
    return bool(MODELS_PATH.search(path) or COMMON_PATH.search(path))
