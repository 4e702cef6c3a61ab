"""Serves the OpenAI-compatible endpoint: a client changes its base URL, and its chats have memory.

- The client's history is forwarded, never stored. Only the newest user turn and its reply are, once.
- Secrets are masked in all that is forwarded, and turns that forgetting has sealed are withheld.
- The client's system prompt is neither stored nor learned from.
"""
