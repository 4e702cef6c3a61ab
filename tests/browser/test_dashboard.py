"""The dashboard's flows, as a person goes through them."""

import re

from playwright.sync_api import expect

from memories.models import Job, Message
from memories.vaults.spaces import open_space
from memories.writing.editing import add_memory
from tests.browser.conftest import PHONE, assert_accessible
from tests.helpers import days_ago, remembered, say, tell, work
from tests.memories.views.pages import reply_to


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def expect_toast(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)


def test_add_search_edit_pin_and_undo_by_keyboard(open_page, user, owner):
    add_memory(owner, "我对花生过敏")
    page = open_page(user)
    page.goto("/memories/")
    button(page, "Add a memory").press("Enter")
    page.keyboard.type("I keep bees")
    page.keyboard.press("Enter")
    expect_toast(page, "Remembered.")

    rows = page.locator(".selectable .memory-row")
    page.get_by_role("searchbox").fill("花生")
    expect(rows).to_have_text([re.compile("花生")])
    page.get_by_role("searchbox").fill("bees")
    button(page, "Filters").press("Enter")
    page.locator("#filters").get_by_label("Status").select_option("all")
    expect(page).to_have_url(re.compile(r"/memories/\?q=bees&status=all$"))
    page.reload()
    expect(rows).to_have_text([re.compile("I keep bees")])

    button(rows, "Edit").press("Enter")
    expect(page.locator(".editing textarea")).to_be_focused()
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(button(rows, "Edit")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".editing textarea")).to_be_focused()
    page.keyboard.type(" on the roof")
    page.keyboard.press("Enter")
    expect(rows).to_contain_text("I keep bees on the roof")
    button(rows, "Pin").press("Enter")
    expect(rows).to_contain_text("Pinned")
    expect(button(rows, "Pin")).to_be_focused()

    link(page, "I keep bees on the roof").press("Enter")
    button(page, "Restore this version").press("Enter")
    expect(page.locator("h1")).to_have_text("I keep bees")
    assert remembered(owner) == ["I keep bees", "我对花生过敏"]


def test_share_and_forget_many_on_a_phone(open_page, user, owner):
    tell(owner, "I collect stamps", "I teach maths")
    page = open_page(user, viewport=PHONE)
    page.goto("/memories/")
    page.get_by_label("Select all on this page").check()
    button(page, "Set scope").click()
    expect_toast(page, "2 memories changed.")
    assert set(owner.memories().values_list("scope", flat=True)) == {"shared"}

    page.get_by_role("checkbox", name="I collect stamps").check()
    assert_accessible(page)
    button(page, "Forget").click()
    page.get_by_label("Delete these messages too").check()
    button(page, "Forget").click()
    expect_toast(page, "Left behind: 0")
    expect(page.locator(".memory-row")).to_have_text([re.compile("I teach maths")])
    assert list(Message.objects.values_list("content", flat=True)) == ["I teach maths"]


def test_the_overview_follows_the_work_and_leads_to_a_conflict(open_page, user, owner):
    tell(owner, "My sister was born in Bristol", at=days_ago(3))
    say(owner, "My sister was born in Glasgow")
    Job.objects.filter(kind="learn").update(failed=True, due_at=None, cause="timeout")
    work()
    page = open_page(user)
    page.goto("/overview/")
    expect(page.locator("#activity")).to_contain_text("did not answer in time")
    button(page, "Try again").click()
    expect_toast(page, "Trying again.")
    work()
    link(page, "Say which is right").click()
    button(page.locator(".side", has_text="Glasgow"), "Keep this one").click()
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    assert remembered(owner) == ["My sister was born in Glasgow"]


def test_explore_the_graph_and_add_an_alias(open_page, user, owner):
    tell(owner, "Priya leads Lantern", "Lantern depends on Ledger", "Tomas maintains Ledger")
    page = open_page(user)
    page.goto("/entities/")
    link(page, "List").click()
    link(page, "Priya").click()
    page.get_by_label("Another name for it").fill("Pri")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Also called Pri", exact=False).first).to_be_visible()

    link(page, "Show in the graph").click()
    panel, menu = page.locator("#graph-panel"), page.get_by_label("Explore an entity")
    expect(panel).to_contain_text("Priya leads Lantern")
    expect(menu).not_to_contain_text("Ledger")
    menu.select_option(label="Lantern")
    expect(panel).to_contain_text("Lantern depends on Ledger")
    position = page.evaluate(
        "document.getElementById('graph-canvas')._cyreg.cy.nodes('[label = \"Ledger\"]')[0].renderedPosition()"
    )
    page.locator("#graph-canvas").click(position=position)
    expect(panel).to_contain_text("Tomas maintains Ledger")


def test_a_memory_stays_in_its_space_until_it_is_shared(open_page, user, owner):
    memory = add_memory(owner, "I play the cello")
    page = open_page(user)
    page.goto("/spaces/")
    link(page, "New space").click()
    page.get_by_label("Name", exact=True).fill("Work")
    page.get_by_label("Instructions").fill("Be terse.")
    button(page, "Create the space").click()
    expect_toast(page, "ready to chat in")

    link(page, "Recall inspector").click()
    page.get_by_label("Space", exact=True).select_option(label="Work")
    page.get_by_label("Question", exact=True).fill("What instrument do I play?")
    button(page, "Inspect").click()
    expect(page.locator("#prompt")).to_contain_text("Be terse.")
    expect(page.locator("#prompt")).not_to_contain_text("cello")
    inspected = page.url

    page.goto(f"/memories/{memory.id}/")
    button(page, "Edit or share").click()
    page.get_by_label("Recalled in").select_option("shared")
    button(page, "Save").click()
    expect_toast(page, "Saved.")
    page.goto(inspected)
    expect(page.locator("#shown")).to_contain_text(re.compile(r"I play the cello.*Keywords \d", re.DOTALL))

    reply_to(owner.within(open_space(owner.vault, "Work")), "What instrument do I play?")
    link(page, "I play the cello").click()
    link(page, "All it was shown").click()
    expect(link(page, "I play the cello")).to_be_visible()


def test_a_team_from_creation_to_removal(open_page, user, owner, stranger):
    add_memory(owner, "Releases go out on Tuesdays")
    mine, theirs = open_page(user), open_page(stranger.vault.owner)
    mine.goto("/teams/")
    mine.get_by_label("Name", exact=True).fill("Platform")
    button(mine, "Create the team").click()
    for name, answer in (("nobody", "Nobody has that username."), ("stranger", "Invited.")):
        mine.get_by_label("Invite by username").fill(name)
        button(mine, "Invite").click()
        expect_toast(mine, answer)
    theirs.goto("/teams/")
    button(theirs, "Join").click()
    expect_toast(theirs, "joined")

    mine.goto("/memories/")
    button(mine, "Edit").click()
    mine.locator(".editing").get_by_label("Recalled in").select_option(label="Team: Platform")
    button(mine, "Save").click()
    expect_toast(mine, "Saved.")
    theirs.goto("/memories/")
    expect(theirs.locator(".memory-row")).to_contain_text("From owner in Platform")

    mine.goto("/teams/")
    button(mine, "Remove").click()
    button(mine, "Confirm").click()
    expect_toast(mine, "Removed from the team.")
    theirs.reload()
    expect(theirs.get_by_text("Nothing is remembered yet")).to_be_visible()
