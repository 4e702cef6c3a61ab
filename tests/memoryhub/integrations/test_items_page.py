from django.urls import reverse

from memories.items import Put, write_items
from memories.models import App, Item, Passage
from memories.vaults.access import Permission
from memories.vaults.owners import app_access


def test_the_owner_alone_sees_and_deletes_what_apps_keep(client, user, stranger):
    app = app_access(App.objects.create(name="Notebook", owner=user), list(Permission))
    write_items(app, [Put(["notes", "<b>"], "hobby", {"text": "<script>养蜂</script>"})])
    url, item = reverse("items"), Item.objects.get()
    assert client.get(url).status_code == 302

    client.force_login(stranger.vault.owner)
    assert "hobby" not in client.get(url).text
    assert client.post(url, {"delete": item.id}).status_code == 404
    assert client.post(url, {"delete": "nonsense"}).status_code == 404

    client.force_login(user)
    assert url in client.get(reverse("spaces")).text
    page = client.get(url).text
    assert all(text in page for text in ("Notebook", "hobby", "&lt;b&gt;", "&lt;script&gt;养蜂"))
    assert "The item is deleted." in client.post(url, {"delete": item.id}, follow=True).text
    assert not Item.objects.exists() and not Passage.objects.exists()
