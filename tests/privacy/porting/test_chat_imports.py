import json
from datetime import UTC, datetime

import pytest

from memories.models import Message
from privacy.importing import describe_import
from tests.helpers import remembered, settle
from tests.privacy.porting.steps import bring, chatgpt, counts, node, reasons, transcript, zipped

TREE = {
    "title": "Bees",
    "conversation_id": "tree",
    "create_time": 1_700_000_000.5,
    "current_node": "f",
    "mapping": {
        "root": {"parent": None, "message": None},
        "f": node("e", "assistant", "Two hives.\ue200cite\ue202turn0search1\ue201", None),
        "a": node("root", "system", "", None),
        "b": node(
            "a", "user", [{"asset_pointer": "file"}, "What is this?"], 1_700_000_001, "multimodal_text"
        ),
        "old": node("b", "assistant", "A box.", 1_700_000_002),
        "c": node("b", "assistant", "search('hive')", 1_700_000_003, recipient="browser"),
        "d": node("c", "tool", "results", 1_700_000_004),
        "e": node("d", "assistant", "Hmm.", 1_700_000_005, "thoughts"),
    },
}


def claude_message(uuid, parent, sender, text, second):
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]
    said = {"sender": sender, "text": f"Hmm. {text}", "content": blocks}
    return {"uuid": uuid, "parent_message_uuid": parent, "created_at": f"2024-01-01T00:00:0{second}Z", **said}


def test_chatgpt_keeps_the_shown_branch_and_its_dates(owner):
    record = bring(owner, [TREE])
    assert counts(record) == (1, 2, 0)
    assert transcript(owner) == [("user", "What is this?"), ("assistant", "Two hives.")]
    assert reasons(record) == {"not_a_turn": 3, "other_branch": 1}
    assert {each.created_at for each in owner.messages()} == {datetime.fromtimestamp(1_700_000_001, UTC)}
    assert owner.conversations().get().title == "Bees"


@pytest.mark.parametrize(
    "save",
    [
        lambda chats: {"conversations": chats, "exported_by": "someone"},
        lambda chats: "\n".join(map(json.dumps, chats)),
        lambda chats: json.dumps(chats, ensure_ascii=False).encode("utf-8-sig"),
        lambda chats: json.dumps(chats, ensure_ascii=False).encode("utf-16"),
        lambda chats: json.dumps(chats, ensure_ascii=False).encode("utf-16-be"),
        lambda chats: json.dumps(chats, ensure_ascii=False).encode("gbk"),
        lambda chats: zipped(
            {"x/conversations.json": chats, "x/user.json": {"text": "no"}, "chat.html": "<p>"}
        ),
        lambda chats: zipped({"conversations-001.json": chats[1:], "conversations-000.json": chats[:1]}),
    ],
)
def test_every_wrapping_gives_the_same_chats(owner, save):
    record = bring(
        owner, save([chatgpt("你好", "您好"), chatgpt("Bye", id="c2", at=1_800_000_000)]), "export.dat"
    )
    assert (counts(record), record.skipped) == ((2, 3, 0), 0)
    assert transcript(owner) == [("user", "你好"), ("assistant", "您好"), ("user", "Bye")]


def test_a_second_import_adds_only_what_was_said_since(owner):
    bring(owner, [chatgpt("one", "two", "three")])
    Message.objects.filter(content="two").delete()
    assert counts(bring(owner, [chatgpt("one", "two", "three")])) == (0, 0, 0)
    assert counts(bring(owner, [chatgpt("one", "two", "three", "four")])) == (0, 1, 0)
    assert [text for _, text in transcript(owner)] == ["one", "three", "four"]


def test_the_profile_is_no_turn_and_do_not_remember_is_honoured(owner):
    chat = chatgpt("Hi")
    profile = {"content_type": "user_editable_context", "user_profile": "Note:\n```I keep bees. I sail.```"}
    chat["mapping"]["-1"] = {"parent": None, "message": {"author": {"role": "user"}, "content": profile}}
    record = bring(owner, [chat, chat, chatgpt("I collect stamps", id="c2", is_do_not_remember=True)])
    assert transcript(owner) == [("user", "Hi")]
    assert remembered(owner) == ["I keep bees.", "I sail."]
    assert reasons(record) == {"do_not_remember": 1, "repeat": 1}


def test_claude_trees_empty_chats_and_memories(owner):
    messages = [
        claude_message("a", "none", "human", "Hello", 1),
        claude_message("b", "a", "assistant", "First try", 2),
        claude_message("c", "a", "assistant", "Second try", 3),
    ]
    chats = [{"uuid": "1", "name": "Tree", "chat_messages": messages}, {"uuid": "2", "chat_messages": []}]
    memories = [{"conversations_memory": "**Work**\n\nThe user teaches maths. The user keeps bees."}]
    record = bring(owner, zipped({"data/conversations.json": chats, "data/memories.json": memories}), "a.dat")
    assert transcript(owner) == [("user", "Hello"), ("assistant", "Second try")]
    assert remembered(owner) == ["The user keeps bees.", "The user teaches maths."]
    assert reasons(record) == {"empty": 1, "other_branch": 1}


def test_all_text_passes_redaction(owner):
    record = bring(owner, [chatgpt("My card is 4111 1111 1111 1111", title="Call 13800000000")])
    assert transcript(owner) == [("user", "My card is [CARD]")]
    assert owner.conversations().get().title == "Call [PHONE]"
    assert describe_import(record).masked == {"bank card number": 1}


def test_odd_text_and_damaged_nodes_cost_nothing_else(owner):
    odd = chatgpt("half \ud83d nul \0 \\ud83d \U0001f41d \udc1d", "x" * 100_005, title="\ud83d")
    loop = {
        "id": "loop",
        "current_node": "a",
        "mapping": {"a": {"parent": "a", "message": {"content": 5}}, "b": 1},
    }
    bring(owner, json.dumps([odd, loop, 7, {"mapping": None}]))
    first, *rest = (text for _, text in transcript(owner))
    assert first == "half \ufffd nul  \\ud83d \U0001f41d \ufffd"
    assert [len(text) for text in rest] == [100_000, 5]


def test_an_older_chat_imported_later_does_not_win(owner):
    for chat in (
        chatgpt("I live in Berlin", at=1_740_000_000),
        chatgpt("I live in Lisbon", id="old", at=1_680_000_000),
    ):
        bring(owner, [chat])
        settle(owner)
    assert ["Berlin" in text for text in remembered(owner)] == [True]
    assert ["Lisbon" in text for text in remembered(owner, "superseded")] == [True]
