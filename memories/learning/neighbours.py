"""The few current memories that a new one could repeat or contradict. Never all pairs."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Func, IntegerField, Q
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memories.access import Access
from memories.language.terms import terms
from memories.models import Memory, Passage
from memories.models.memories import MemoryQuerySet
from memories.providers.embedding import embedder_name

NEAREST = 8
_RECENT = 300


@dataclass(frozen=True)
class Neighbour:
    memory: Memory
    # None when either has no vector, or it was found by key alone.
    similarity: float | None


def find_neighbours(access: Access, memory: Memory, vector: np.ndarray | None) -> list[Neighbour]:
    """Nearest first, among what the memory's own space can see."""
    others = access.within(memory.space).own_memories().active().exclude(id=memory.id)
    if memory.speaker:
        others = others.filter(speaker__in=["", memory.speaker])
    found = _by_terms(others, memory) if vector is None else _by_vector(others, memory, vector)
    alike = Q(fingerprint=memory.fingerprint) | (Q(key=memory.key) if memory.key else Q(pk=None))
    missed = others.filter(alike).exclude(id__in=[neighbour.memory.id for neighbour in found])
    return found + [Neighbour(other, None) for other in missed.order_by("-stated_at")[:NEAREST]]


def stored_vector(memory: Memory) -> np.ndarray | None:
    vector = memory.passages.filter(embedder=embedder_name()).values_list("embedding", flat=True).first()
    if vector is None:
        return None
    return np.asarray(vector.to_numpy() if isinstance(vector, HalfVector) else vector, np.float32)


def _by_vector(others: MemoryQuerySet, memory: Memory, vector: np.ndarray) -> list[Neighbour]:
    passages = Passage.objects.filter(vault_id=memory.vault_id, embedder=embedder_name(), memory__in=others)
    # A server may change its vectors' size and keep the model's name, and comparing two sizes raises.
    size = Func("embedding", function="vector_dims", output_field=IntegerField())
    passages = passages.alias(size=size).filter(size=len(vector))
    distances = passages.annotate(distance=MaxInnerProduct("embedding", HalfVector(vector)))
    nearest = dict(distances.order_by("distance").values_list("memory", "distance")[:NEAREST])
    memories = Memory.objects.in_bulk(nearest)
    return [Neighbour(memories[key], -distance) for key, distance in nearest.items() if key in memories]


def _by_terms(others: MemoryQuerySet, memory: Memory) -> list[Neighbour]:
    own = set(terms(memory.text))
    shared = [(len(own & set(terms(other.text))), other) for other in others.order_by("-stated_at")[:_RECENT]]
    shared.sort(key=lambda pair: -pair[0])
    return [Neighbour(other, None) for count, other in shared[:NEAREST] if count]
