"""Serves other people's protocols: OpenAI's chat completions, LangGraph's store and MCP."""
