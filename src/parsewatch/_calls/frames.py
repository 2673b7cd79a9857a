"""Telling the application's own frames from those of Python, SDKs and frameworks."""

import sys
import traceback
from types import FrameType

_LIBRARY_NAMES = """
    parsewatch pydantic pydantic_core simplejson json_repair jsonschema yaml
    httpx httpx2 httpcore anyio requests urllib3 aiohttp botocore boto3 tenacity stamina backoff wrapt
    openai anthropic google groq mistralai cohere ollama litellm huggingface_hub
    instructor pydantic_ai pydantic_graph langchain langgraph agents dspy llama_index
    opentelemetry openinference sentry_sdk langsmith"""
_LIBRARIES = frozenset(_LIBRARY_NAMES.split())


def module_name(frame_globals: dict[str, object]) -> str:
    """A script goes by its file's name, which is the same in a pool's workers and differs between programs."""
    name = str(frame_globals.get("__name__"))
    if name not in ("__main__", "__mp_main__"):
        return name
    if spec_name := getattr(frame_globals.get("__spec__"), "name", None):
        return str(spec_name).removesuffix(".__main__")
    path = str(frame_globals.get("__file__", ""))
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".py") if path.endswith(".py") else "__main__"


def is_applications(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return not (package in sys.stdlib_module_names or package in _LIBRARIES or package.startswith("langchain_"))


def parser_site(error: BaseException) -> str | None:
    """`module:line` of the application's innermost frame that an exception passed through."""
    own = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_applications(frame)]
    return f"{module_name(own[-1][0].f_globals)}:{own[-1][1]}" if own else None
