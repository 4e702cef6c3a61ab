from datetime import UTC, datetime

import pytest

from memories.models import App
from memories.vaults.owners import app_access
from memories.writing.vault_settings import change_settings
from privacy.importing import describe_import
from tests.helpers import remembered, settle
from tests.privacy.porting.steps import bring, counts, reasons

TABLE = 'text,kind,date\n"I like tea, not coffee",preference,2024-03-04\n我对花生过敏,fact,2024-03-25\n'


def stated(access):
    return [(each.text, each.kind, each.stated_at) for each in access.own_memories().order_by("stated_at")]


def dated(first, second):
    return TABLE.replace("2024-03-04", first).replace("2024-03-25", second)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r").encode("gbk"),
        TABLE.replace(",p", "\tp")
        .replace(",f", "\tf")
        .replace(",2", "\t2")
        .replace("text,kind,", "text\tkind\t")
        .encode("utf-16"),
        "sep=;\nMy notes;;\n\n Memory ;KIND;Created At\n"
        "I like tea, not coffee;Preference;04.03.2024\n;;\n我对花生过敏;Fact;25.03.2024",
        TABLE.replace("text,kind,date", "内容,类型,日期"),
        f"```csv\n{TABLE}```\n",
        f"Memories,,\n{TABLE}",
        dated("04/03/2024", "25/03/2024"),
        dated("3/4/24", "3/25/24"),
        dated("2024年3月4日", "2024/3/25 0:00"),
        dated("4 Mar 2024", '"March 25, 2024"'),
        dated("Mar 4 2024 08:00 GMT+0800 (China Standard Time)", "25 Mar 2024 00:00 UTC"),
        dated("45355", "1711324800000"),
    ],
)
def test_a_table_as_people_save_it(owner, content):
    assert bring(owner, content, "memories.csv").skipped == 0
    assert stated(owner) == [
        ("I like tea, not coffee", "preference", datetime(2024, 3, 4, tzinfo=UTC)),
        ("我对花生过敏", "fact", datetime(2024, 3, 25, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("I run a café", "cp1252"),
        ("Zoë’s crêpes cost 5 €", "cp1252"),
        ("我養了一隻貓，喜歡在週末爬山", "big5"),
    ],
)
def test_older_encodings(owner, text, encoding):
    bring(owner, text.encode(encoding), "list.txt")
    assert remembered(owner) == [text]


def test_an_ambiguous_date_stores_nothing_and_names_its_row(owner):
    record = bring(owner, dated("2024-01-01", "03/04/2024"), "memories.csv")
    assert record.status == "failed"
    assert "row 3 could be day-first or month-first" in describe_import(record).error
    assert remembered(owner) == []


def test_a_time_without_an_offset_is_in_the_vaults_zone(owner):
    change_settings(owner, time_zone="Asia/Shanghai")
    bring(owner, "text,date\nI sail,2024-03-04 08:00", "a.csv")
    assert owner.own_memories().get().stated_at == datetime(2024, 3, 4, tzinfo=UTC)


def test_skipped_rows_are_reported_by_line(owner):
    rows = [
        "text,date",
        "I sail,",
        f"{'x' * 301},",
        "I ski,4 Mar 2024 10:00 CST",
        "I row, a lot,2024-01-01",
        "I sail,",
    ]
    record = bring(owner, "\n".join(rows), "a.csv")
    assert (counts(record), record.skipped) == ((0, 0, 1), 4)
    places = {each.reason: each.places for each in describe_import(record).skipped}
    assert places == {"too_long": [3], "bad_date": [4], "invalid": [5], "repeat": [6]}


def test_markdown_takes_the_bullets(owner):
    text = "---\ntitle: Me\n---\n# Me\nSome notes:\n"
    text += "- I keep **bees**\n  in the garden\n1. [x] 我用 Neovim\n```\n- code\n```\n"
    record = bring(owner, text + "* [2023-05-06] - Mail me at demo@example.com", "MEMORY.md")
    assert remembered(owner) == sorted(["I keep bees in the garden", "Mail me at [EMAIL]", "我用 Neovim"])
    assert owner.own_memories().earliest("stated_at").stated_at == datetime(2023, 5, 6, tzinfo=UTC)
    assert reasons(record) == {"not_a_memory": 2}


@pytest.mark.parametrize(
    "text", ["```text\n- I sail\n- I ski\n```\n", "• I sail\n• I ski", "I sail\r\n\r\nI ski"]
)
def test_a_list_as_people_paste_it(owner, text):
    assert bring(owner, text, "a.txt").skipped == 0
    assert remembered(owner) == ["I sail", "I ski"]


def test_a_second_import_of_an_undated_list_changes_nothing(owner):
    text = "I live in Lisbon\nI live in Berlin\n"
    assert counts(bring(owner, text, "a.txt")) == (0, 0, 2)
    settle(owner)
    before = list(owner.own_memories().order_by("id").values())
    assert reasons(bring(owner, text, "a.txt")) == {"repeat": 2}
    assert list(owner.own_memories().order_by("id").values()) == before
    assert remembered(owner) == ["I live in Berlin"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_statement_wins_in_either_order(owner, order):
    for city, year in [("Lisbon", 2023), ("Berlin", 2025)][::order]:
        bring(owner, [{"memory": f"I live in {city}", "created_at": f"{year}-01-01T00:00:00Z"}])
    settle(owner)
    assert (remembered(owner), remembered(owner, "superseded")) == (
        ["I live in Berlin"],
        ["I live in Lisbon"],
    )


def test_mem0_keeps_metadata_and_who_spoke(owner):
    results = [
        {"memory": "I sail", "user_id": "jo_1", "actor_id": "jo", "metadata": {"n": 0.5, "password": "x"}},
        {"memory": "I am vegetarian", "user_id": "jo_1", "actor_id": "sam", "metadata": None},
        {"memory": "Dinner on Friday", "user_id": "jo_1", "expiration_date": "2020-01-01"},
    ]
    assert reasons(bring(owner, {"results": results})) == {"expired": 1}
    assert list(owner.own_memories().order_by("text").values_list("speaker", "metadata", "origin")) == [
        ("sam", {}, "imported"),
        ("", {"n": 0.5, "password": "[PASSWORD]"}, "imported"),
    ]


def test_several_people_are_never_merged(owner):
    dump = [{"memory": "I sail", "user_id": "jo"}, {"memory": "I ski", "user_id": "sam"}]
    assert "memories of 2 people" in describe_import(bring(owner, dump)).error
    assert bring(owner, dump, person="kim").cause == "no_such_person"
    assert remembered(owner) == []
    assert reasons(bring(owner, dump, person="sam")) == {"other_person": 1}
    assert remembered(owner) == ["I ski"]
    end_user = app_access(App.objects.create(name="shop"), ["write"], "jo")
    bring(end_user, dump)
    assert remembered(end_user) == ["I sail"]


def test_one_gbk_line_after_much_ascii_is_read_as_gbk(owner):
    lines = [f"note {number} " + "x" * 900 for number in range(100)] + ["我对花生过敏，不能吃坚果"]
    bring(owner, "\n".join(lines).encode("gbk"), "notes.txt")
    assert "我对花生过敏，不能吃坚果" in remembered(owner)
