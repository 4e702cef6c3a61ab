import pytest

from memories.errors import NotFound
from memories.recall.graph import entity_memories, entity_messages, find_entity, list_entities, relations
from memories.vaults.spaces import create_space
from memories.writing.editing import add_memory
from tests.helpers import shown, tell


def named(access):
    return {entity.name: entity for entity in list_entities(access)}


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ("张三负责A项目", "A项目依赖B服务", "张三的项目依赖什么？"),
        ("Priya leads Atlas", "Atlas depends on Ledger", "What does Priya's work rely on?"),
    ],
)
def test_a_question_two_hops_away_gets_both_facts(owner, first, second, question):
    tell(owner, first)
    tell(owner, second)

    prompt = shown(owner, question, sections=["entities"])
    assert first in prompt and second in prompt


def test_an_entity_has_its_memories_and_neighbours(owner, stranger):
    tell(owner, "张三负责A项目")
    tell(owner, "A项目依赖B服务")
    project = named(owner)["A项目"]

    assert (project.kind, named(owner)["张三"].kind) == ("project", "person")
    assert entity_memories(owner, project).count() == 2
    ends = {(each.subject.name, each.object.name) for each in relations(owner, [project])}
    assert ends == {("张三", "A项目"), ("A项目", "B服务")}
    with pytest.raises(NotFound):
        find_entity(stranger, project.id)
    assert named(owner.within(create_space(owner, name="Other"))) == {}


def test_a_name_in_a_message_is_an_entity_without_any_triple(owner):
    conversation = tell(owner, "Draft a note to Dr. Okafor about the delay")

    [entity] = [entity for name, entity in named(owner).items() if "Okafor" in name]
    assert list(entity_messages(owner, entity)) == list(conversation.messages.all())
    assert not owner.memories().exists()


def test_an_alias_makes_two_names_one_entity(owner):
    add_memory(owner, "Robert leads Atlas")
    add_memory(owner, "Robert is also called Bob")

    assert "Bob" not in named(owner)
    assert named(owner)["Robert"].aliases == ["Bob"]
    assert "Robert leads Atlas" in shown(owner, "Who is Bob?", sections=["entities"])


@pytest.mark.parametrize("connected", [False, True])
def test_names_in_chinese_are_entities_and_lead_to_the_earlier_turn(owner, request, connected):
    if connected:
        request.getfixturevalue("provider")
    tell(owner, "2014年9月，马云在杭州发起了世界互联网大会。")

    assert (named(owner)["马云"].kind, named(owner)["杭州"].kind) == ("person", "place")
    assert "世界互联网大会" in shown(owner, "那天我碰到了马云")
