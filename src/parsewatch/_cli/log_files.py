"""The records in a log file, one at a time: JSON Lines, JSON arrays, pretty-printed JSON, or CSV."""

import codecs
import csv
import gzip
import io
import itertools
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, TextIO

from parsewatch._cli.failure import Failure

# An answer of 16 MiB can take six times that as a JSON string.
_MAX_RECORD = 128 * 1024 * 1024
_TOO_LONG = "longer than 128 MiB"
_BLOCK = 1 << 16
_CSV_NAME = re.compile(r"\.[ct]sv(?:\.gz)?\Z", re.IGNORECASE)
# An array, or an object whose first line leaves it open.
_DOCUMENT = re.compile(r"\[|\{(?:.*[,{\[])?[ \t]*\n")
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]")


class Broken(ValueError):
    """Stands in for a record that cannot be read."""


class Row(dict[str, str]):
    """A CSV file's, in which every value is text."""


Records = Iterator[tuple[str, Any]]
"""Each with its place in the file."""


def records(file: io.BufferedReader, name: str, *, has_field: bool) -> Records:
    try:
        source: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        if source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Failure(f"{name} is UTF-16; save it as UTF-8")
        text = io.TextIOWrapper(source, "utf-8-sig", "surrogateescape")
        number, first = next(((n, line) for n, line in enumerate(_lines(text, _BLOCK), 1) if line.strip()), (1, ""))
        if _CSV_NAME.search(name) or (has_field and not first.lstrip().startswith(("{", "["))):
            yield from _csv(itertools.chain([first], _lines(text, _MAX_RECORD)), first, number)
        elif _DOCUMENT.match(first.lstrip()):
            yield from _documents(text, first)
        else:
            yield from _json_lines(text, first, number)
    except (OSError, EOFError, zlib.error, csv.Error, Broken) as error:
        raise Failure(f"{name}: {error}") from None


def plain_name(name: str) -> str:
    return "_".join(name.casefold().split())


def _lines(text: TextIO, longest: int) -> Iterator[str]:
    return iter(lambda: text.readline(longest), "")


def _json_lines(text: TextIO, first: str, first_number: int) -> Records:
    first += "" if first.endswith("\n") else text.readline(_MAX_RECORD)
    for number, line in enumerate(itertools.chain([first], _lines(text, _MAX_RECORD)), first_number):
        if len(line) >= _MAX_RECORD:
            while line and not line.endswith("\n"):
                line = text.readline(_MAX_RECORD)
            yield f"line {number}", Broken(_TOO_LONG)
        elif line := line.removeprefix("\ufeff").strip():  # Files that were joined keep their marks.
            try:
                record = Broken("not UTF-8") if _has_bad_bytes(line) else json.loads(line)
            except (ValueError, RecursionError):
                record = Broken(
                    "not JSON" + "; for CSV, name the answers' column with --field" * (line[0] not in '{["')
                )
            yield f"line {number}", record


def _documents(text: TextIO, buffer: str) -> Records:
    """Values one after another; an array stands for its entries. After a flaw, where the next begins is unknown."""
    decoder, at, is_in_array, number = json.JSONDecoder(), 0, False, 1
    while True:
        at = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if is_in_array else "[", at):
            at, is_in_array = at + 1, not is_in_array
            continue
        try:
            record, end = decoder.raw_decode(buffer, at)
        except RecursionError:
            raise Broken(f"record {number}: nested too deeply") from None
        except ValueError as error:
            may_go_on = isinstance(error, json.JSONDecodeError) and _is_cut(error)
            if may_go_on and len(buffer) - at < _MAX_RECORD and (more := text.read(max(_BLOCK, len(buffer) - at))):
                buffer, at = buffer[at:] + more, 0
                continue
            if at == len(buffer) and not is_in_array:
                return
            cause = _TOO_LONG if len(buffer) - at >= _MAX_RECORD else "cut off or not JSON" if may_go_on else "not JSON"
            raise Broken(f"record {number}: {cause}") from None
        yield f"record {number}", Broken("not UTF-8") if _has_bad_bytes(buffer[at:end]) else record
        at, number = end, number + 1


def _is_cut(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or len(error.doc) - error.pos < 16


def _csv(lines: Iterator[str], first: str, first_number: int) -> Records:
    csv.field_size_limit(_MAX_RECORD)
    rows = csv.reader(lines, delimiter=max(",;\t", key=first.count), strict=True)
    try:
        # Excel may name the separator in a line of its own.
        header = next((row for row in rows if "".join(row).strip()[:4] not in ("", "sep=")), [])
        if len({plain_name(name) for name in header if name}) < len(list(filter(None, header))):
            raise Broken("two columns have the same name")
        for row in rows:
            place = f"line {rows.line_num + first_number - 1}"
            if not "".join(row).strip() and (row != [""] or len(header) > 1):
                continue
            if len(row) != len(header):
                yield place, Broken(f"{len(row)} cells under {len(header)} headings")
            else:
                yield (
                    place,
                    Broken("not UTF-8") if any(map(_has_bad_bytes, row)) else Row(zip(header, row, strict=True)),
                )
    except csv.Error as error:
        raise Broken(f"line {rows.line_num + first_number - 1}: not CSV: {error}") from None


def _has_bad_bytes(text: str) -> bool:
    return not text.isascii() and _NOT_UTF8.search(text) is not None
