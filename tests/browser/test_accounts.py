from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from memories.writing.conversations import start_conversation
from privacy.links import create_link
from tests.browser.conftest import PHONE, assert_accessible

PASSWORD = "correct horse battery"


def choose_account(page, name):
    page.locator("[name=username]").fill(name)
    page.locator("[name=password1]").fill(PASSWORD)
    page.locator("[name=password2]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#composer")).to_be_visible()


def test_sign_up_change_the_password_and_log_in_again(open_page):
    page = open_page(timezone_id="Asia/Shanghai")
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="Create an account").click()
    choose_account(page, "ada")

    page.get_by_role("link", name="Account ada").click()
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Shanghai")
    page.get_by_label("Time zone").select_option("Europe/Lisbon")
    page.get_by_role("button", name="Save time zone").click()
    expect(page.locator("#toasts")).to_contain_text("Time zone saved")
    assert User.objects.get().vault.time_zone == "Europe/Lisbon"
    assert_accessible(page)

    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another long phrase")
    page.get_by_label("Repeat the password").fill("another long phrase")
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("Password changed")
    page.get_by_role("button", name="Log out").click()
    page.get_by_label("Username").fill("Ada")
    page.get_by_label("Password").fill("another long phrase")
    page.keyboard.press("Enter")
    expect(page.locator("#composer")).to_be_visible()


def test_the_first_administrator_in_chinese_on_a_phone(open_page):
    page = open_page(locale="zh-CN", viewport=PHONE, color_scheme="dark")
    page.goto(create_link("administrator"))
    expect(page.get_by_role("heading")).to_have_text("创建首位管理员")
    assert_accessible(page)
    choose_account(page, "陈晨")
    staff = page.get_by_role("link", name="管理员")
    expect(staff).to_be_hidden()
    page.get_by_role("button", name="菜单").click()
    expect(staff).to_be_visible()


def test_theme_and_language_outlast_the_page(open_page, user):
    page = open_page(user, color_scheme="light")
    page.goto("/accounts/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Dark theme").click()
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("账号")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    # In the HTML itself, so that no light page is painted first.
    assert 'data-theme="dark"' in page.request.get("/accounts/").text()


def test_a_lapsed_login_takes_the_whole_page_to_the_login(open_page, user, owner):
    for _ in range(31):
        conversation = start_conversation(owner)
    page = open_page(user)
    page.goto(f"/chat/{conversation.id}/")
    Session.objects.all().delete()
    page.get_by_role("button", name="Show older conversations").click()
    expect(page).to_have_url(f"/accounts/login/?next=/chat/{conversation.id}/")
