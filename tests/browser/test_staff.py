from playwright.sync_api import expect

from memories.writing.editing import add_memory
from tests.browser.conftest import PHONE, assert_accessible
from tests.browser.test_privacy import press
from tests.helpers import remembered, tables_holding, work
from tests.privacy.staff.scene import END_USER, fail_job, furnish, make_end_user, make_staff


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).click()


def test_reading_takes_a_permission_and_a_grant_and_the_owner_sees_it(open_page, user, owner):
    add_memory(owner, "I collect stamps.")
    page = open_page(make_staff("ada", administrator=True))
    page.goto("/staff/people/")
    follow(page, "ada")
    expect(page.get_by_text("You do not hold the permission")).to_be_visible()
    page.get_by_label("May ask for grants to read").check()
    press(page, "Save the role")
    expect(page.get_by_text("Role saved.")).to_be_visible()
    assert_accessible(page)
    follow(page, "Accounts")
    follow(page, "owner")
    follow(page, "Ask for a grant…")
    page.get_by_label("Reason").fill("Asked to remove a memory")
    assert_accessible(page)
    press(page, "Open the memories")
    expect(page.get_by_text("I collect stamps.")).to_be_visible()
    assert_accessible(page)
    press(page, "Delete")
    press(page, "Confirm")
    expect(page.get_by_text("No memories here")).to_be_visible()
    press(page, "End the grant")
    expect(page.get_by_text("The grant has ended.")).to_be_visible()
    assert remembered(owner) == []

    theirs = open_page(user)
    theirs.goto("/privacy/log/")
    expect(theirs.get_by_role("row", name="Deleted something")).to_contain_text("Asked to remove a memory")


def test_retrying_auditing_and_exporting_the_log(open_page, owner):
    fail_job(owner.vault)
    page = open_page(make_staff("sam"))
    page.goto("/staff/")
    expect(page.get_by_text("The provider did not accept the key.")).to_be_visible()
    assert_accessible(page)
    press(page, "Retry")
    expect(page.get_by_text("Jobs sent to be tried again: 1.")).to_be_visible()
    follow(page, "Quality")
    press(page, "Audit every vault")
    press(page, "Confirm")
    expect(page.get_by_role("row", name="owner")).to_contain_text("In progress")
    follow(page, "Audit log")
    page.get_by_label("What").select_option("retry")
    press(page, "Apply the filters")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    with page.expect_download() as download:
        press(page, "Export as CSV")
    _, row = download.value.path().read_text(encoding="utf-8").splitlines()
    assert '"retry","staff","sam"' in row


def test_links_and_service_keys_are_shown_once(open_page, owner):
    page = open_page(make_staff("sam"))
    page.goto(f"/staff/people/{owner.vault.owner_ref}/")
    press(page, "Issue a reset link")
    press(page, "Confirm")
    expect(page.locator("#secret")).to_contain_text("/accounts/link/")
    page.goto("/staff/links/")
    press(page, "New invitation")
    assert open_page().goto(page.locator("#secret").inner_text()).ok
    assert_accessible(page)
    follow(page, "Service keys")
    page.get_by_label("App name").fill("Helpdesk")
    press(page, "Create the key")
    expect(page.locator("#secret")).to_contain_text("mh_")
    page.reload()
    expect(page.locator("#secret")).to_have_count(0)


def test_finding_an_end_user_and_wiping_on_request(open_page):
    make_end_user()
    page = open_page(make_staff("sam"))
    page.goto("/staff/end-users/")
    page.get_by_label("End user's id").fill(END_USER)
    press(page, "Find")
    expect(page.get_by_text("These vaults have that id.")).to_be_visible()
    page.get_by_role("link", name="Helpdesk").click()
    follow(page, "Wipe the vault…")
    page.get_by_label("The vault's owner asked for this").check()
    assert_accessible(page)
    press(page, "Wipe the vault")
    expect(page.get_by_text("It is already out of reach")).to_be_visible()
    work()
    expect(page.get_by_text("nothing was left behind")).to_be_visible()
    assert tables_holding(END_USER) == []


def test_the_console_is_accessible_on_a_phone_in_chinese_and_dark(open_page, owner):
    furnish(owner)
    page = open_page(
        make_staff("ada", administrator=True), locale="zh-CN", color_scheme="dark", viewport=PHONE
    )
    person = f"people/{owner.vault.owner_ref}/"
    for path in ("", "people/", person, "end-users/", "quality/", "erasures/", "keys/", "log/"):
        assert page.goto(f"/staff/{path}").ok
        assert_accessible(page)
