from playwright.sync_api import expect

from memories.models import Memory
from privacy.api_keys import create_key


def test_the_openapi_page_works_offline_under_its_policy(open_page, server, user):
    page, asked = open_page(), []
    page.on("request", lambda request: asked.append(request.url))
    policy = page.goto("/api/v1/docs").headers["content-security-policy"]

    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(create_key("Notes", user)[1])
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".close-modal").click()
    route = page.locator("#operations-Memories-add_memory")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()

    expect(route.locator(".live-responses-table")).to_contain_text('"space": "Notes"')
    assert Memory.objects.get().text == "I live in Chengdu"
    assert "unsafe" not in policy
    assert all(url.startswith((server, "data:")) for url in asked)
