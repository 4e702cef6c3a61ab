"""How much personal data is masked, how much ordinary text is touched, and how time grows with length."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memories.redaction import mask
from memories.redaction.masking import find_spans

Labelled = tuple[str, list[tuple[int, int, str]]]

# Names, places and dates stay by design, so they are left out of the table.
TYPES = (
    *("id_number", "bank_card", "passport", "email", "phone", "address", "license_plate"),
    *("US_SSN", "US_DRIVER_LICENSE", "CREDIT_CARD", "IBAN_CODE"),
    *("EMAIL_ADDRESS", "PHONE_NUMBER", "STREET_ADDRESS"),
)
HOSTILE = (
    *(
        "1",
        "1 ",
        "1234 ",
        "4111-",
        "+1 ",
        "+44 20 ",
        "01 ",
        "(",
        "a",
        "a.",
        "a@",
        "a@b.",
        "://a:",
        "sk-",
        "eyJ",
    ),
    *("password ", "password is a ", "token=", "mysql ", "-----BEGIN PRIVATE KEY-----", "GB00 ", "A12345 "),
    *("1 A ", "路1号", "路一", "京A", "密码", "一", "phone 123456 ", "13800000000,", "[PHONE]", " "),
)


def run(data: Path) -> None:
    report_labelled("pii_zh", list(read_chinese(data / "pii_zh.jsonl")))
    report_labelled("pii_en", list(read_english(data / "pii_en.json")))
    report_ordinary("LoCoMo", list(read_locomo(data / "locomo.json")))
    report_ordinary("MemoryBank", list(read_memorybank(data / "memorybank_zh.json")))
    report_growth()


def report_labelled(name: str, rows: list[Labelled]) -> None:
    """A span counts as masked only when every letter and digit in it is."""
    total, whole, touched = Counter[str](), Counter[str](), Counter[str]()
    stray = outside = 0
    for text, labels in rows:
        masked = {at for span in find_spans(text) for at in range(span.start, span.end)}
        labelled = {at for start, end, _ in labels for at in range(start, end)}
        stray += len(masked - labelled)
        outside += len(text) - len(labelled)
        for start, end, type in labels:
            hits = [at in masked for at in range(start, end) if text[at].isalnum()]
            total[type] += 1
            whole[type] += all(hits)
            touched[type] += any(hits)
    print(f"| {name} | Spans | Masked whole | At least in part |\n|---|---|---|---|")
    for type in filter(total.get, TYPES):
        count = total[type]
        print(f"| {type} | {count} | {whole[type] / count:.1%} | {touched[type] / count:.1%} |")
    print(f"\nMasked outside any span: {stray} of {outside} characters ({stray / outside:.2%})\n")


def report_ordinary(name: str, turns: list[str]) -> None:
    started = time.process_time()
    touched = sum(bool(mask(turn).types) for turn in turns)
    each = (time.process_time() - started) / len(turns) * 1e6
    print(f"- {name}: {touched} of {len(turns)} touched ({touched / len(turns):.2%}), {each:.0f} µs a turn")


def report_growth() -> None:
    timings = [(time_masking(unit, 100_000), time_masking(unit, 25_000), unit) for unit in HOSTILE]
    long, _, unit = max(timings)
    print(f"- Slowest of {len(HOSTILE)} hostile 100,000-character texts: {long:.2f} s, {unit!r} repeated")
    ratio, unit = max((long / short, unit) for long, short, unit in timings)
    print(f"- Worst time ratio at 4 times the length: {ratio:.1f} (linear is 4), {unit!r} repeated")


def time_masking(unit: str, length: int) -> float:
    text = unit * (length // len(unit))
    timings = []
    for _ in range(2):
        started = time.process_time()
        mask(text)
        timings.append(time.process_time() - started)
    return min(timings)


def read_chinese(path: Path) -> Iterator[Labelled]:
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        yield row["text"], [(each["start"], each["end"], each["type"]) for each in row["entities"]]


def read_english(path: Path) -> Iterator[Labelled]:
    for row in json.loads(path.read_bytes()):
        yield (
            row["full_text"],
            [(s["start_position"], s["end_position"], s["entity_type"]) for s in row["spans"]],
        )


def read_locomo(path: Path) -> Iterator[str]:
    for sample in json.loads(path.read_bytes()):
        for part in sample["conversation"].values():
            if isinstance(part, list):
                yield from (turn["text"] for turn in part)


def read_memorybank(path: Path) -> Iterator[str]:
    for person in json.loads(path.read_bytes()).values():
        for day in person["history"].values():
            for turn in day:
                yield from (turn["query"], turn["response"])
