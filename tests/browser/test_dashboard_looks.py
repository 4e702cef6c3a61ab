from playwright.sync_api import expect

from memories.vaults import teams
from memories.writing.editing import add_memory
from memories.writing.mentions import entity_id
from tests.browser.conftest import PHONE, assert_accessible
from tests.helpers import days_ago, tell
from tests.memories.views.pages import reply_to, url


def test_every_page_is_accessible_in_both_languages_themes_and_widths(open_page, user, owner):
    tell(owner, "I live in Leeds. My sister was born in Bristol. Priya leads Lantern.", at=days_ago(9))
    tell(owner, "I moved to Porto. My sister was born in Glasgow. 我昨天去了杭州。")
    add_memory(owner, "W" * 300, pinned=True, team_id=teams.create_team(user, "W" * 80).id)
    memory = owner.memories().get(text__contains="Porto")
    paths = [
        *map(
            url, ["overview", "memories", "conflicts", "timeline", "entities", "spaces", "space_new", "teams"]
        ),
        url("memory", memory),
        url("memory_forget", memory),
        url("entities", view="list"),
        url("entity", entity_id(owner.vault.id, "Priya")),
        url("inspector", q="Where do I live?"),
        url("reply_shown", reply_to(owner, "Where do I live?")),
    ]
    looks = {"en": {}, "zh-hans": {"locale": "zh-CN", "color_scheme": "dark", "viewport": PHONE}}
    for language, options in looks.items():
        page = open_page(user, **options)
        for path in paths:
            assert page.goto(path).ok
            expect(page.locator("html")).to_have_attribute("lang", language)
            expect(page.locator("[aria-busy=true]")).to_have_count(0)
            assert_accessible(page)
