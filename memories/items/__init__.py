"""Holds JSON values that an app keeps in its space, under a namespace and a key.

- Access decides whose items they are. A namespace is only an address.
- A value is masked before it is stored or indexed.
- Deleting is an erasure, so it moves the vault's generation. While memory is paused, nothing new is stored.
"""

from memories.items.reading import get_item, list_namespaces, search_items
from memories.items.writing import Put, delete_items, index_item, write_items

__all__ = ["Put", "delete_items", "get_item", "index_item", "list_namespaces", "search_items", "write_items"]
