import json
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext

from memories.errors import NotFound
from memories.items import delete_items
from memories.vaults.access import Access, find
from memories.views.browsing import turn_to_page
from memories.web.decorators import owner_view, shows_a_form
from memories.web.shortcuts import go_to, toast

# A longer value starts folded.
_SHORT_VALUE = 600


@shows_a_form
@owner_view
def list_items(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        delete_items(access, access.items().filter(id=find(access.items(), _posted_id(request)).id))
        toast(request, gettext("The item is deleted."))
        return go_to(request, request.get_full_path())
    ordered = access.items().select_related("space").order_by("-updated_at", "id")
    page = turn_to_page(request, lambda start, stop: list(ordered[start:stop]))
    values = (json.dumps(item.value, ensure_ascii=False, indent=2) for item in page.rows)
    rows = [(item, value, len(value) <= _SHORT_VALUE) for item, value in zip(page.rows, values, strict=True)]
    return render(request, "memories/items.html", {"page": page, "rows": rows, "section": "spaces"})


def _posted_id(request: HttpRequest) -> UUID:
    try:
        return UUID(request.POST.get("delete", ""))
    except ValueError:
        raise NotFound(gettext("There is no %(kind)s with that id.") % {"kind": "item"}) from None
