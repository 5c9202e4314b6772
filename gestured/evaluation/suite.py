"""Suite files: labelled recordings as CSV, in the forms that spreadsheets save. docs/evaluation.md has the format."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import charset_normalizer

from gestured.models.library.settings import checked_name
from gestured.sensors.errors import GesturedError

IGNORED = "?"
_MAX_BYTES = 64 << 20
_TITLE_LINES = 50
_COLUMNS = ("episode", "role", "file", "label", "start", "end")
_ROLES = {"enroll": "enroll", "enrol": "enroll", "rank": "rank", "spot": "spot"}


class SuiteError(GesturedError):
    code = "bad_suite"


@dataclass(frozen=True)
class Row:
    line: int
    episode: str
    role: str
    file: Path
    label: str
    start: float | None
    end: float | None


def read_suite(path: Path) -> list[Row]:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise SuiteError(f"{path} is larger than the limit of {_MAX_BYTES >> 20} MiB")
    text = str(charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best())
    try:
        rows = list(_rows(text, path.parent))
    except SuiteError as error:
        raise SuiteError(f"{path}: {error}") from None
    if not rows:
        raise SuiteError(f"{path} has no rows below its header")
    if any(row.episode for row in rows) and (blank := next((row for row in rows if not row.episode), None)):
        raise SuiteError(f"{path}: line {blank.line} has no episode, though other lines do")
    return _with_enrolled_spellings(rows)


def _rows(text: str, folder: Path) -> Iterator[Row]:
    delimiter = _delimiter(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if _is_header(cells):
                header = _checked_header(cells)
            elif header and any(cells) and not cells[0].startswith("#"):
                if any(cells[len(header) :]):
                    raise SuiteError(f"it has more cells than the header: quote values that hold '{delimiter}'")
                yield _row(reader.line_num, dict(zip(header, cells, strict=False)), folder, delimiter)
    except (GesturedError, csv.Error) as error:
        raise SuiteError(f"line {reader.line_num}: {error}") from None


def _delimiter(text: str) -> str:
    for line in itertools.islice(io.StringIO(text, newline=""), _TITLE_LINES):
        for delimiter in ",;\t|":
            if _is_header([cell.strip().strip('"') for cell in line.split(delimiter)]):
                return delimiter
    raise SuiteError(f"no header was found. A suite is a CSV file with the columns {', '.join(_COLUMNS)}")


def _is_header(cells: list[str]) -> bool:
    return {"role", "file", "label"} <= {cell.casefold() for cell in cells}


def _checked_header(cells: list[str]) -> list[str]:
    """Other columns are notes, unless one may be a column of ours under another name, such as 'start (s)'."""
    header = [re.sub(r"[ _]*[(\[]?(s|sec|seconds)[)\]]?$", "", cell.casefold()) for cell in cells]
    for column in _COLUMNS:
        if header.count(column) > 1:
            raise SuiteError(f"there are two columns named '{column}'")
        if column not in header and (
            near := next((cell for cell in cells if cell.casefold().startswith(column[:4])), None)
        ):
            raise SuiteError(f"if the column '{near}' is '{column}', name it so")
    if ("start" in header) != ("end" in header):
        raise SuiteError("the columns 'start' and 'end' go together")
    return header


def _row(line: int, cells: dict[str, str], folder: Path, delimiter: str) -> Row:
    episode, role, file, label, start, end = (cells.get(column, "") for column in _COLUMNS)
    if role.casefold() not in _ROLES:
        raise SuiteError(f"the role must be enroll, rank or spot, not {role!r}")
    if not file or "\0" in file:
        raise SuiteError("it names no file")
    path = folder / Path(file.replace("\\", "/"))
    row = Row(line, episode, _ROLES[role.casefold()], path, label, _seconds(start, delimiter), _seconds(end, delimiter))
    if label or row.role != "spot":
        checked_name(label)
    if row.start is not None and row.end is not None and row.start >= row.end:
        raise SuiteError(f"the start ({start}) must come before the end ({end})")
    return row


def _seconds(cell: str, delimiter: str) -> float | None:
    if not cell:
        return None
    number = re.fullmatch(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?) *s?", cell)
    if number is None:
        raise SuiteError(f"{cell!r} is no number of seconds, such as 12.5")
    if delimiter != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise SuiteError(f"the comma in {cell!r} may mark decimals or thousands: write the seconds with a point")
    return float(number[1].replace(",", "."))


def _with_enrolled_spellings(rows: list[Row]) -> list[Row]:
    """Spreadsheets capitalise as one types. 'Wave' means the enrolled 'wave', unless that is enrolled too."""
    enrolled = {(row.episode, row.label) for row in rows if row.role == "enroll"}
    spelling = {(episode, label.casefold()): label for episode, label in sorted(enrolled)}
    return [
        row
        if (row.episode, row.label) in enrolled
        else replace(row, label=spelling.get((row.episode, row.label.casefold()), row.label))
        for row in rows
    ]
