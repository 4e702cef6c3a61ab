import threading

from tests.deployment.customer import Customer, extract_what_is_kept
from tests.memoryhub.runtime.serving import Server, eventually
from tests.provider import Provider, Say


def test_all_of_serve_killed_in_mid_task(tmp_path):
    release = threading.Event()
    with (
        Provider() as provider,
        Server(tmp_path / "home", CHAT_URL=provider.url, CHAT_MODEL="scripted", RATE_LIMIT=0) as server,
    ):
        provider.defaults["extract"] = extract_what_is_kept
        customer = Customer([server.url], server.key())
        provider.script("extract", Say('{"memories": []}', wait=release))
        customer.say("I keep bees")
        eventually(lambda: len(provider.calls("extract")) == 2)
        customer.say("I keep goats")

        server.kill_all()
        release.set()
        server.start()

        customer.check()
