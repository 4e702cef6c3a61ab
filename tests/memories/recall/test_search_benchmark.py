"""The recall benchmark's own arithmetic, on a made-up sample in LoCoMo's format."""

import json
from collections import defaultdict

from benchmarks.datasets import read_locomo
from benchmarks.recall import OURS, measure_ours

SAMPLE = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ana", "dia_id": "D1:1", "text": "I keep bees"},
            *({"speaker": "Bo", "dia_id": f"D1:{n}", "text": f"Bees, take {n}"} for n in range(2, 13)),
        ],
        "session_2_date_time": "9:00 am on 9 May, 2023",
        "session_2": [{"speaker": "Bo", "dia_id": "D2:1", "text": "The train is late"}],
    },
    "qa": [
        {"question": "Does Ana keep bees?", "answer": "Yes", "evidence": ["D1:1", "D2:1"], "category": 4},
        {"question": "Left out: no valid evidence", "answer": "", "evidence": ["D9:9"], "category": 1},
        {"question": "Left out: adversarial", "evidence": ["D1:1"], "category": 5},
    ],
}


def test_recall_is_the_share_found_and_a_provider_adds_accuracy(db, provider, tmp_path):
    (tmp_path / "locomo.json").write_text(json.dumps([SAMPLE]))
    provider.quirk = lambda body: {"correct": True} if "You mark" in str(body) else None
    (history,), figures = read_locomo(tmp_path), defaultdict(list)
    measure_ours(history, figures)
    assert (figures[OURS], figures["answer accuracy"]) == ([0.5], [True])
    asked, marked = provider.prompts()[-2:]
    assert "I keep bees" in asked
    assert '"answer": "Understood."' in marked
