"""A newcomer's first hour on the real `memoryhub serve`: its own Postgres, Redis, worker and embedder."""

import re
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from tests.browser.test_accounts import choose_account
from tests.browser.test_chat import send
from tests.memoryhub.runtime.serving import Server


@dataclass
class Newcomer:
    name: str
    locale: str
    says: str
    asks: str
    fact: str
    export: str
    wipe: str


ADA = Newcomer(
    "ada",
    "en-GB",
    "My name is Ada and I'm allergic to peanuts",
    "What am I allergic to?",
    "allergic to peanuts",
    "Export",
    "Wipe",
)
CHEN = Newcomer("chen", "zh-CN", "请记住，我叫陈晨，负责支付系统", "我负责什么？", "支付系统", "导出", "清空")


@pytest.fixture
def serve(tmp_path):
    with Server(tmp_path / "home") as server:
        yield server


def test_memories_are_made_recalled_kept_exported_and_wiped(serve, new_page):
    ada, chen = (new_page(serve.url, locale=person.locale) for person in (ADA, CHEN))
    first_link = re.search(r"/accounts/link/[\w-]+/", serve.output)[0]
    for page, person, start in ((ada, ADA, first_link), (chen, CHEN, "/accounts/signup/")):
        page.goto(start)
        choose_account(page, person.name)
        send(page, person.says)
        expect(page.locator(".lesson", has_text=person.fact)).to_be_visible()
        expect(ask_in_a_new_chat(page, person).locator(".used")).to_contain_text(person.fact)
        page.goto("about:blank")

    serve.stop()
    serve.start()

    for page, person, other in ((ada, ADA, CHEN), (chen, CHEN, ADA)):
        reply = ask_in_a_new_chat(page, person)
        expect(reply.locator(".prose")).to_contain_text(person.fact)
        reply.get_by_role("link", name=person.fact).click()
        expect(page.locator(".quote").first).to_contain_text(person.fact)

        exported = export(page, person)
        assert person.says in exported and other.fact not in exported
        wipe(page, person)
        assert person.fact not in export(page, person)
        expect(ask_in_a_new_chat(page, person)).not_to_contain_text(person.fact)
    assert ADA.fact not in serve.output and CHEN.fact not in serve.output


def ask_in_a_new_chat(page, person):
    page.goto("/")
    return send(page, person.asks)


def export(page, person):
    page.goto("/memories/")
    with page.expect_download() as download:
        page.locator(".page-head").get_by_role("link", name=person.export).click()
    return download.value.path().read_text(encoding="utf-8")


def wipe(page, person):
    page.locator(".page-head").get_by_role("link", name=person.wipe).click()
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name=person.wipe).click()
    # The receipt turns to this once the worker has counted what is left, and found nothing.
    expect(page.locator("#receipt .notice.accent")).to_be_visible()
