"""Renders a reply's Markdown as HTML. A model can be talked into writing anything, so:

- HTML in the text stays text.
- An image becomes a link. Loading it would send its address, and any memory put there, to a stranger.
- Links lead only to http, https and mailto, and carry no referrer.
"""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from memories.language.text import is_chinese
from memories.web.tags import icon

_ALLOWED_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
_OUTSIDE = {"rel": "noopener noreferrer nofollow", "target": "_blank"}


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return format_html(
            '<div class="code-block"><div class="code-head"><span class="truncate">{}</span>'
            '<button type="button" class="btn quiet small" data-copy-code>{}{}</button></div>'
            '<pre tabindex="0"><code>{}</code></pre></div>',
            tokens[idx].info.strip().partition(" ")[0],
            icon("copy"),
            gettext("Copy code"),
            tokens[idx].content,
        )

    code_block = fence

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return format_html(
            '<a href="{}" rel="{rel}" target="{target}">[{}] {}</a>',
            tokens[idx].attrs["src"],
            gettext("image"),
            tokens[idx].content,
            **_OUTSIDE,
        )

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tokens[idx].attrs.update(_OUTSIDE)
        return self.renderToken(tokens, idx, options, env)

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return '<div class="table-wrap" tabindex="0"><table class="table">'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # The content security policy allows no style attribute.
        if style := tokens[idx].attrs.pop("style", None):
            tokens[idx].attrs["class"] = str(style).replace("text-align:", "align-")
        return self.renderToken(tokens, idx, options, env)

    th_open = td_open


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _ALLOWED_LINK.match(url) is not None


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside punctuation, which Chinese lacks: **注意：**这里 would not be bold."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and is_chinese(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


_PARSER = _Parser("js-default", {"html": False, "breaks": True, "maxNesting": 20}, renderer_cls=_Renderer)
_PARSER.inline.ruler.at("emphasis", _emphasis)


def render_markdown(text: str) -> SafeString:
    return SafeString(_PARSER.render(text))
