"""Readers for the public recall sets, each in its published format. No id or label reaches the index."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Place = tuple[int, int]  # A conversation's number, and a turn's number in it.


@dataclass(frozen=True)
class DatasetTurn:
    role: str
    content: str
    said_at: datetime
    name: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    asked_at: datetime
    evidence: frozenset[Place]
    answer: str
    category: str
    depth: int = 10  # How many hits count.


@dataclass(frozen=True)
class History:
    """What goes into one vault, and what is asked of it."""

    conversations: list[list[DatasetTurn]]
    questions: list[Question]


def read_locomo(data: Path) -> Iterator[History]:
    categories = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
    for sample in _load(data / "locomo.json"):
        talk = sample["conversation"]
        names = [name for name in talk if re.fullmatch(r"session_\d+", name) and talk[name]]
        conversations = [
            [_locomo_turn(turn, talk[f"{name}_date_time"]) for turn in talk[name]] for name in names
        ]
        places = {turn["dia_id"]: (c, t) for c, name in enumerate(names) for t, turn in enumerate(talk[name])}
        end = max(conversation[-1].said_at for conversation in conversations)
        questions = [
            Question(qa["question"], end, evidence, str(qa["answer"]), categories[qa["category"]])
            for qa in sample["qa"]
            if qa["category"] in categories
            and (evidence := frozenset(places[key] for key in qa["evidence"] if key in places))
        ]
        yield History(conversations, questions)


def _locomo_turn(turn: dict[str, str], when: str) -> DatasetTurn:
    content = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
    said_at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return DatasetTurn("user", content, said_at, turn["speaker"])


def read_longmemeval(data: Path) -> Iterator[History]:
    for sample in _load(data / "longmemeval_s.json.gz"):
        dated = zip(sample["haystack_dates"], sample["haystack_sessions"], strict=True)
        parts = [(_numeric_time(when), [t for t in turns if t["content"].strip()]) for when, turns in dated]
        parts = [(when, turns) for when, turns in parts if turns]
        evidence = frozenset(
            (c, t)
            for c, (_, turns) in enumerate(parts)
            for t, turn in enumerate(turns)
            if turn.get("has_answer")
        )
        if evidence:
            asked_at, answer = _numeric_time(sample["question_date"]), str(sample["answer"])
            yield History(
                [
                    [DatasetTurn(turn["role"], turn["content"], when) for turn in turns]
                    for when, turns in parts
                ],
                [Question(sample["question"], asked_at, evidence, answer, sample["question_type"])],
            )


def read_memdaily(data: Path) -> Iterator[History]:
    for sample in _load(data / "memdaily_zh.json"):
        messages = sample["message_list"]
        places = {message["mid"]: (0, number) for number, message in enumerate(messages)}
        category = sample.get("file", "").partition("_")[2].rpartition("_")[0]
        questions = [
            Question(
                qa["question"],
                _numeric_time(qa["time"]),
                evidence,
                str(qa["answer"]),
                category,
                len(evidence),
            )
            for qa in sample["question_list"]
            if (evidence := frozenset(places[step] for step in qa["target_step_id"] if step in places))
        ]
        turns = [
            DatasetTurn("user", message["message"], _numeric_time(message["time"])) for message in messages
        ]
        yield History([turns], questions)


READERS: dict[str, Callable[[Path], Iterator[History]]] = {
    "LoCoMo": read_locomo,
    "LongMemEval-S": read_longmemeval,
    "MemDaily": read_memdaily,
}


def _numeric_time(text: str) -> datetime:
    year, month, day, hour, minute = map(int, re.findall(r"\d+", text)[:5])
    return datetime(year, month, day, hour, minute, tzinfo=UTC)


def _load(path: Path) -> Any:
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
