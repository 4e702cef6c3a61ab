from collections.abc import Sequence
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.language.statements import USER
from memories.language.text import checked
from memories.models import Mention
from memories.recall.graph import (
    Entity,
    entity_memories,
    entity_messages,
    find_entity,
    list_entities,
    relations,
)
from memories.vaults.access import Access
from memories.views.browsing import turn_to_page
from memories.views.forms import MAX_QUERY, parse_id
from memories.views.listing import page_of_memories
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast
from memories.writing.aliases import MAX_ALIAS, add_alias

# More than this is a tangle. The rest is reached by exploring, or through the list.
_NODES = 30
_EDGES = 60
_MESSAGES = 10


@require_safe
@owner_view
def show_entities(request: HttpRequest, access: Access) -> HttpResponse:
    if request.GET.get("view") != "list":
        around = request.GET.get("around")
        context = {
            "has_any": access.mentions().exists(),
            "around": around and find_entity(access, parse_id(around)),
            "kinds": Mention.Kind.choices,
        }
        return render(request, "memories/entities.html", context)
    query = checked(request.GET.get("q", ""), gettext("Search"), MAX_QUERY, required=False).strip()
    page = turn_to_page(
        request, lambda start, stop: list_entities(access, query, limit=stop - start, offset=start)
    )
    rows = [(entity, Mention.Kind(entity.kind).label) for entity in page.rows]
    return render(
        request, "memories/entities.html", {"as_list": True, "query": query, "page": page, "rows": rows}
    )


@require_safe
@owner_view
def show_entity(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    entity = find_entity(access, id)
    memories = entity_memories(access, entity).active()
    said = entity_messages(access, entity).select_related("conversation").order_by("-created_at")
    context = {
        "entity": entity,
        "kind": Mention.Kind(entity.kind).label,
        "page": page_of_memories(request, memories.order_by("-stated_at", "id")),
        "relations": [
            each for each in relations(access, [entity], limit=_EDGES) if each.subject and each.object
        ],
        "said": said[:_MESSAGES],
        "max_alias": MAX_ALIAS,
        "access": access,
        "here": request.get_full_path(),
    }
    return render(request, "memories/entity.html", context)


@require_safe
@owner_view
def graph(request: HttpRequest, access: Access, id: UUID | None = None) -> HttpResponse:
    """Returns the most mentioned entities, or one of them, with what they lead to."""
    entities = [find_entity(access, id)] if id else list_entities(access, limit=_NODES)
    return JsonResponse(_draw(access, entities))


@require_POST
@owner_view
def alias(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    entity = find_entity(access, id)
    add_alias(access, entity, request.POST.get("alias", ""))
    toast(request, gettext("Both names now mean the same thing."))
    return go_to(request, reverse("entity", args=[entity.id]))


def _draw(access: Access, entities: Sequence[Entity]) -> dict[str, list[dict[str, object]]]:
    nodes, edges = {str(entity.id): _node(entity) for entity in entities}, list[dict[str, object]]()
    for relation in relations(access, entities, limit=_EDGES):
        memory = relation.memory
        ends = [
            _node(entity) if entity else _you() if name == USER and not memory.speaker else None
            for entity, name in ((relation.subject, memory.subject), (relation.object, memory.object))
        ]
        if (source := ends[0]) and (target := ends[1]):
            nodes |= {str(source["id"]): source, str(target["id"]): target}
            link = {
                "source": source["id"],
                "target": target["id"],
                "url": reverse("memory", args=[memory.id]),
            }
            edges.append({"id": memory.id, "label": memory.relation, "text": memory.text, **link})
    return {"nodes": list(nodes.values()), "edges": edges}


def _node(entity: Entity) -> dict[str, object]:
    return {
        "id": entity.id,
        "label": entity.name,
        "kind": entity.kind,
        "mentions": entity.mentions,
        "url": reverse("entity", args=[entity.id]),
        "more": reverse("entity_graph", args=[entity.id]),
    }


def _you() -> dict[str, object]:
    return {"id": USER, "label": gettext("You"), "kind": USER, "mentions": 1, "url": reverse("overview")}
