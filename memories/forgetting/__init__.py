"""Erases part of a vault. Every kind takes one path: make a plan, then carry it out under the vault's lock.

- A forgotten memory goes with its earlier versions, sources, passages, conflicts and recalls.
- Messages that would give it away are sealed: the owner can read them, and nothing else can.
- Summaries and journal notes that covered them are emptied in the same transaction, and rebuilt later.
- The receipt holds counts, and a count of what was still there afterwards.
"""

from memories.forgetting.erase import erase, preview
from memories.forgetting.plan import Plan, Target

__all__ = ["Plan", "Target", "erase", "preview"]
