"""Defines worked examples for the prompts.

Without them a small model quotes the date, keeps requests and repeats itself.
"""

from memories.providers.connected.client import Example


def _extraction(text: str, *memories: tuple[str, str, str, str, str, str, str | None]) -> Example:
    message = {"message": 0, "said_at": "2024-05-06 09:30, Monday", "user": text}
    fields = ("quote", "text", "kind", "subject", "relation", "object", "key")
    rest = {"confidence": 0.9, "occurred_on": None, "expires_on": None}
    answer = [{"message": 0, **dict(zip(fields, memory, strict=True)), **rest} for memory in memories]
    return Example({"today": "2024-05-06, Monday", "messages": [message]}, {"memories": answer})


def _comparison(earlier: str, later: str, verdict: str) -> Example:
    candidate = {"candidate": 0, "text": earlier, "said": "2024-02-01 18:00"}
    statement = {"statement": 0, "text": later, "said": "2024-05-06 09:30", "candidates": [candidate]}
    return Example([statement], {"verdicts": [{"statement": 0, "candidate": 0, "verdict": verdict}]})


EXTRACTIONS = (
    _extraction("my laptop wont wake up, what should i try first"),
    _extraction(
        "which boots last longest? im a roofer so they take a beating",
        ("im a roofer", "I am a roofer", "fact", "user", "works as", "roofer", "work.role"),
    ),
    _extraction("Put this into French: I am a pilot and I adore my job."),
    _extraction(
        "My uncle Teo has moved to Gdynia. Ideas for a housewarming gift?",
        (
            *("My uncle Teo has moved to Gdynia", "My uncle Teo lives in Gdynia", "fact"),
            *("Teo", "lives in", "Gdynia", "teo.home.city"),
        ),
    ),
)
COMPARISONS = (
    _comparison("I play the oboe", "I have taken up the banjo too", "unrelated"),
    _comparison("I work at the ferry port", "I left the port and drive a tram now", "update"),
    _comparison("My uncle has a parrot", "My neighbour gave her parrot away", "unrelated"),
)
