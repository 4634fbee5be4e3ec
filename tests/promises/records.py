"""How a release's outputs are written down, read back, and compared with today's.

An output is kept as JSON Lines. A line `{"key": …, "value": …}` is a plain value. A line `{"table": …, "columns": …}`
is followed by one list for each row, so that a changed row is one changed line. What all these rows have in common
stands once, in that first line's `shared`.
"""

import csv
import io
import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path

# In an analysis these keys are promised, and so is whether they hold anything. Their wording is not.
PROSE = {"undefined", "note", "caveats", "reason"}
# The keys are promised, but what they hold may differ.
FREE = {"version", "warnings"}


def without_wording(row):
    return row | {key: ["…"] if isinstance(row[key], list) else "…" for key in PROSE if row.get(key)}


def parse_output(printed):
    """What a command printed, as a flat dict. CSV becomes the table `rows`, and `tables` becomes `tables.NAME`."""
    if not printed.startswith("{"):
        return {"rows": list(csv.DictReader(io.StringIO(printed)))}
    output = json.loads(printed)
    if "results" in output:
        output = json.loads(printed, object_hook=without_wording)
    tables = output.pop("tables", {})
    return output | {f"tables.{name}": rows for name, rows in tables.items()}


def is_table(value):
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def write_output(path, output):
    output = json.loads(json.dumps(output), parse_float=lambda number: float(f"{float(number):.6g}"))
    lines = []
    for key, value in output.items():
        if key in FREE or not value or not is_table(value):
            lines.append({"key": key, "value": type(value)() if key in FREE else value})
            continue
        rows_by_columns = {}
        for row in value:
            rows_by_columns.setdefault(tuple(row), []).append(row)
        for columns, rows in rows_by_columns.items():
            varying = [name for name in columns if len({repr(row[name]) for row in rows}) > 1]
            shared = {name: rows[0][name] for name in columns if name not in varying}
            lines.append({"table": key, "shared": shared, "columns": varying})
            lines += [[row[name] for name in varying] for row in rows]
    text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8", newline="\n")


def read_output(path):
    output = {}
    for line in map(json.loads, path.read_text("utf-8").splitlines()):
        if isinstance(line, dict) and "key" in line:
            output[line["key"]] = line["value"]
        elif isinstance(line, dict):
            rows, shared, columns = output.setdefault(line["table"], []), line["shared"], line["columns"]
        else:
            rows.append(shared | dict(zip(columns, line, strict=True)))
    return output


def losses(recorded, found, key="", place="output"):
    """Yield a sentence for each thing in `recorded` that `found` lost or changed. It may have more keys and rows."""
    if key in FREE:
        same = type(found) is type(recorded)
    elif isinstance(recorded, dict) and isinstance(found, dict):
        for name, value in recorded.items():
            if name in found:
                yield from losses(value, found[name], name, f"{place}.{name}")
            else:
                yield f"{place}.{name} is gone"
        return
    elif is_table(recorded) and is_table(found):
        yield from lost_rows(recorded, found, place)
        return
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        for index, (before, now) in enumerate(zip(recorded, found, strict=True)):
            yield from losses(before, now, key, f"{place}[{index}]")
        return
    elif isinstance(recorded, float) and type(found) in (int, float):
        same = math.isclose(recorded, found, rel_tol=2e-5, abs_tol=1e-7)
    else:
        same = type(found) is type(recorded) and found == recorded
    if not same:
        yield f"{place} was {recorded!r} and is {found!r}"


def lost_rows(recorded, found, place):
    """Each recorded row needs a row of its own, anywhere in the table."""
    unmatched, lost = list(found), []
    for row in recorded:
        match = next((index for index, candidate in enumerate(unmatched) if not any(losses(row, candidate))), None)
        if match is None:
            lost.append(row)
        else:
            del unmatched[match]
    for row in lost:
        differences = (list(losses(row, candidate, place="row")) for candidate in unmatched)
        yield f"{place} lost {row}. In the nearest row: {min(differences, key=len, default='there is none')}"


def dump_database(folder):
    """The campaign's SQLite database as SQL, with each CREATE on one line."""
    with closing(sqlite3.connect(Path(folder, "agree.db"))) as connection:
        statements = [" ".join(sql.split()) if sql.startswith("CREATE") else sql for sql in connection.iterdump()]
    return "\n".join(statements) + "\n"


def restore_database(dump):
    """Make `agree.db` in the current folder."""
    with closing(sqlite3.connect("agree.db")) as connection:
        connection.executescript(dump.read_text("utf-8"))
