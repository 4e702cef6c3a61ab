from urllib.parse import quote

import pytest

from memories.models import Vault
from privacy.api_keys import create_key
from tests.helpers import tables_holding, work
from tests.memories.api.clients import Api


@pytest.mark.parametrize("name", ["ada@example.com", "org/陈晨", "100%\nsure"])
def test_a_service_lists_and_erases_its_end_users(service_key, name):
    service, rival = Api(service_key), Api(create_key("Rival")[1])
    for end_user in (name, "grace"):
        service.but(end_user=end_user).add("I keep bees")
    assert [each["end_user"] for each in service("GET /end-users")["items"]] == [name, "grace"]
    assert rival("GET /end-users")["items"] == []
    rival.refused(404, f"DELETE /end-users/{quote(name, safe='')}")

    receipt = service(f"DELETE /end-users/{quote(name, safe='')}")["id"]
    work()

    done = service(f"GET /end-user-erasures/{receipt}")
    assert (done["status"], done["removed"]["memory"], done["remaining"]) == ("done", 1, 0)
    assert service("GET /end-user-erasures")["items"] == [done]
    assert service.but(end_user=name)(f"GET /erasures/{receipt}") == done
    assert service.but(end_user=name)("GET /erasures")["items"] == [done]
    service.but(end_user="grace").refused(404, f"GET /erasures/{receipt}")
    rival.refused(404, f"GET /end-user-erasures/{receipt}")
    assert list(Vault.objects.values_list("end_user", flat=True)) == ["grace"]
    assert tables_holding(name) == []
    assert service.but(end_user="grace").texts() == ["I keep bees"]


@pytest.mark.parametrize("body", [None, {}, {"confirm": False}, {"confirm": "yes"}, {"confirm": 1}])
def test_a_wipe_must_be_confirmed(api, body):
    api.add("I keep bees")
    api.refused(422, "POST /erasures", body)
    assert api.texts() == ["I keep bees"]
