from memories.recall.search import search
from tests.helpers import say, work


def test_finds_a_message(owner):
    say(owner, "我对花生过敏", "家里有只猫", "常用Python写脚本")
    work("index")
    assert [search(owner, word)[0].text for word in ("花生", "猫", "python")] == [
        "我对花生过敏",
        "家里有只猫",
        "常用Python写脚本",
    ]
