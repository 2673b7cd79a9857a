"""How a command stops on bad input: one line, and exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager

import click


class Failure(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


@contextmanager
def failing_plainly() -> Iterator[None]:
    """For code whose OSError, ValueError and TypeError are written for the user."""
    try:
        yield
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    except (ValueError, TypeError) as error:
        raise Failure(str(error)) from None


def printable(text: str) -> str:
    """`text` with everything that a terminal would act on spelled out."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
