"""Damage a small file of each format, and read and score it: python benchmarks/fuzz.py [SECONDS [FORMAT [FIRST]]]

SECONDS of processor time (60) are shared among the formats, or those in FORMAT, such as `eaf,rttm`. Case N of a
format is always the same, and FIRST is the case to begin with. Each must give a result or a refusal that names the
file, quickly and in little memory, and keep no text that PostgreSQL can't store. Exits with 1 otherwise, and keeps
the input of each kind of failure.
"""

import json
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl
from fuzz_seeds import all_seeds, packed, write_files

import agree
from agree.core.errors import AgreeError
from agree.formats.guidelines import read_guideline, sections

SLOW_SECONDS, STUCK_SECONDS = 2, 20
GROWTH_KILOBYTES = 300_000
DEPTH = 3_000
NUMBERS = ["0", "-1", "1", "2", "0.5", "1e-320", "1e308", "1e999", "NaN", "-inf", "٣", "²", "999999", "999999999"]
NUMBERS += [str(2**31), str(2**32), str(2**63), "9" * 30, "9" * 5_000, ""]
PIECES = [*"\0\t\n\r\"',;|[]{}<>#_*-=\\ \x1a\x85\u2028\ufeff😀İ", "\r\n", "\\u0000", "\\ud800", "&#0;", "_x0000_"]
PIECES += ["_xD800_", "[" * DEPTH, "<a>" * DEPTH, '{"a":' * DEPTH, "x" * 50_000, " " * 50_000, "," * 500, "\n" * 500]
VALUES = [None, True, "", " ", "x", "\0", "a\0b", "a\ud800", -1, 0, 1, 0.5, 2**63, 10**400, 1e308, float("nan")]
VALUES += [[], {}, [[]], [{}], [None], ["a", 1], {"a": None}, json.loads("[" * 400 + "]" * 400)]


def damage_bytes(data, rng):
    at = rng.randrange(len(data) + 1)
    return rng.choice(
        [
            data[:at],
            data[:at] + data[at + rng.randint(1, 8) :],
            data[:at] + rng.randbytes(1) + data[at + 1 :],
            data[:at] + rng.choice([b"\xff\xff\xff\xff", b"\x7f\xf8\0\0", b"\0\0\0\0"]) + data[at + 4 :],
            data[:at] + rng.choice(PIECES).encode() + data[at:],
        ]
    )


def damage_line(data, rng):
    lines = data.split(b"\n")
    at, other = rng.randrange(len(lines)), rng.choice(lines)
    lines[at : at + 1] = rng.choice([[], [lines[at]] * 2, [other], [other, lines[at]], [b"", lines[at]]])
    return b"\n".join(lines[: at + 1] if rng.random() < 0.1 else lines)


def _replace_one(data, expression, replacements, rng):
    if not (matches := list(re.finditer(expression, data))):
        return data
    start, end = rng.choice(matches).span()
    return data[:start] + rng.choice(replacements) + data[end:]


def damage_number(data, rng):
    return _replace_one(data, rb"[0-9]+(\.[0-9]+)?", [number.encode() for number in NUMBERS], rng)


def damage_word(data, rng):
    word = rb"[\w\x80-\xff]+"
    pieces = [(rng.choice(["", "a"]) + rng.choice(PIECES) + rng.choice(["", "b"])).encode(), b""]
    return _replace_one(data, word, pieces + rng.choices(re.findall(word, data) or [b"x"], k=1), rng)


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(child)


def damage_structure(data, rng):
    """Of JSON or JSON Lines. Anything else loses a word instead."""
    try:
        records = [json.loads(line) for line in data.splitlines()]
        places = list(_places(records))
        (owner, key), (other, other_key) = rng.choice(places), rng.choice(places)
    except (ValueError, RecursionError, IndexError):
        return damage_word(data, rng)
    if rng.random() < 0.25:
        del owner[key]
    else:
        owner[key] = json.loads(json.dumps(other[other_key])) if rng.random() < 0.3 else rng.choice(VALUES)
    return "\n".join(map(json.dumps, records)).encode()


DAMAGES = [damage_bytes, damage_line, damage_number, damage_word, damage_structure, damage_structure]


def damaged(content, rng):
    if isinstance(content, dict) and rng.random() < 0.7:
        name = rng.choice(list(content)) if rng.random() < 0.4 else next(iter(content))
        return content | {name: damaged(content[name], rng)}
    data = packed(content)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        data = rng.choice(DAMAGES)(data, rng)
    return data


def use(seed, folder, campaigns):
    """Returns all the text that would be stored."""
    first = folder / next(iter(seed.files))
    if seed.use == "guideline":
        sections(text := read_guideline(first))
        return text
    if seed.use == "import":
        shutil.copytree(campaigns / "csv", folder / "campaign")
        agree.Campaign(folder / "campaign").import_files(first)
        return ""
    options = seed.options | ({"settings": first} if seed.use == "settings" else {})
    named = not options.keys() & {"settings", "pattern"} and "/" not in "".join(seed.files)
    study = agree.read([folder / name for name in seed.files] if named else folder, **options)
    analysing = {name: value for name, value in options.items() if name in ("settings", "align")}
    json.dumps(agree.score(study, resamples=0, **analysing).to_dict(), allow_nan=False)
    texts = study.judgments.select(pl.col(pl.String, pl.Categorical).cast(pl.String).str.join("")).row(0)
    declared = [label for labels in study.label_sets.values() for label in labels]
    return "".join([*texts, *declared, *(notice.reason + notice.where for notice in study.notices)])


def fault_of(seed, folder, campaigns):
    """None if all is well, or else the kind of fault and its details."""
    try:
        text = use(seed, folder, campaigns)
    except AgreeError as refusal:
        message = str(refusal)
        if str(folder) not in message and seed.use != "settings":
            return "names no file: " + re.sub(r"'.*?'|[0-9]+", "…", message)[:60], message
        return ("refusal is too long", message) if len(message) > 4_000 else None
    # A panic in a Rust library is no `Exception`.
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(agree.__path__[0])
        ]
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else "the result"
        return f"{type(error).__name__} in {place}", str(error)
    return ("keeps NUL or half a surrogate pair", "") if re.search("[\0\ud800-\udfff]", text) else None


def run_case(seed, folder, campaigns):
    shutil.rmtree(folder, ignore_errors=True)
    write_files(seed.files, folder)
    start, memory = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    signal.setitimer(signal.ITIMER_PROF, STUCK_SECONDS)
    fault = fault_of(seed, folder, campaigns)
    signal.setitimer(signal.ITIMER_PROF, 0)
    spent, grown = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory
    if not fault and (spent > SLOW_SECONDS or grown > GROWTH_KILOBYTES):
        return "slow or large", f"{spent:.1f} s and {grown // 1000} MB more"
    return fault


def give_up(*_):
    raise TimeoutError(f"still running after {STUCK_SECONDS} s")


def main(seconds=60, formats="", first=0):
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, give_up)
    root = Path(tempfile.mkdtemp(prefix="agree-fuzz-"))
    seeds, failures, total = all_seeds(root), Counter(), 0
    if unknown := set(filter(None, formats.split(","))) - seeds.keys():
        sys.exit(f"No seed is called {min(unknown)}. They are {', '.join(seeds)}.")
    chosen = formats.split(",") if formats else list(seeds)
    for name in chosen:
        seed, folder, case = seeds[name], root / "case", int(first)
        # The whole seed must be read, which also loads the libraries that it needs.
        write_files(seed.files, root / "whole" / name)
        use(seed, root / "whole" / name, root)
        end = time.process_time() + float(seconds) / len(chosen)
        while time.process_time() < end:
            rng, file = random.Random(f"{name} {case}"), next(iter(seed.files))
            fault = run_case(replace(seed, files=seed.files | {file: damaged(seed.files[file], rng)}), folder, root)
            if fault and not failures[name, fault[0]]:
                print(f"{name}, case {case}: {fault[0]}: {fault[1][:200]!r}", flush=True)
                shutil.copytree(folder, root / "failures" / f"{name}-{case}")
            failures.update([(name, fault[0])] if fault else [])
            case, total = case + 1, total + 1
    print(f"{total:,} cases of {len(chosen)} formats, and {failures.total():,} failures.")
    if failures:
        sys.exit(f"Their files are in {root / 'failures'}.")
    shutil.rmtree(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
