"""Finds addresses that lead to a door: a street with a house number, or a building with a flat number."""

import re
from collections.abc import Iterator

from memories.redaction.types import Span

_COUNT = "[0-9一二三四五六七八九十百零]{1,5}"
_UNITS = rf"(?: ?[A-Za-z]?(?:{_COUNT}|[A-Za-z]) ?(?:号楼|号院|单元|[栋幢座楼层室号號樓弄期房户]))"
_DOOR = r"(?:[ -]?\d{3,4}(?![\d年元块个点])|(?:-\d{1,4}){1,3}(?!\d))?"
# The look-behinds leave out words such as 走路, 线路 and 逛街.
_ROAD = r"(?:(?<![走跑问迷思线电网铁一带上条])路|(?<![逛上条])街|大道|胡同|[巷村]|[东西南北]道)"
_HOUSE_NUMBER = rf"[甲乙]?{_COUNT}(?:-\d{{1,3}})? ?(?:[号號](?!线|出口|口|门|店)[楼院]?|弄)"
_ESTATE = r"(?:小区|花园|公寓|大厦|家园|社区|广场|新村|[苑府湾城])"
_CHINESE_ANCHOR = re.compile(
    rf"{_ROAD}(?:[东西南北中]|{_COUNT}[段组巷])? ?{_HOUSE_NUMBER}"
    rf"(?:(?:(?![在到是和的])[\u4e00-\u9fff]){{2,8}}?(?={_UNITS}))?{_UNITS}{{0,6}}{_DOOR}"
    rf"|{_ESTATE}{_UNITS}{{1,6}}(?:(?:(?<=[室房户])|(?<=单元)){_DOOR}|[ -]?\d{{3,4}}(?![\d年元块个点])室?)"
    rf"|{_COUNT}(?:号楼|[栋幢]){_COUNT}单元{_UNITS}{{0,2}}{_DOOR}"
)
# Chinese has no spaces, so the start of an address is the end of the last word that cannot be part of one.
_CHINESE_LEAD = re.compile(
    r"[^\u4e00-\u9fff]|地址|住址|居住地|所在地|位于|公司|学校|收货|[在到是为住往至去我你他她的了从给寄送搬址]家?"
)
_CHINESE_REACH = 32

_STREET = "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln"
# Everyday words too, so they count only with a capital.
_AMBIGUOUS_STREET = (
    "Drive|Dr|Court|Ct|Place|Pl|Way|Terrace|Crescent|Close|Square|Sq|Parkway|Pkwy|Highway|Hwy|Circle|Cir"
    "|Trail|Gardens|Grove|Mews|Row|Alley|Plaza|Loop|Walk|Quay"
)
_NOT_A_NAME = (
    "a|an|the|of|on|in|at|to|for|from|by|and|or|my|our|your|this|that|is|was|are|with|down|up|off|across"
    "|along|per|am|pm|[gmt]b|people|best|great|new(?= road)"
    "|(?:min|minute|hour|day|week|month|year|mile|km|block|meter|metre|lane|time|star|way)s?"
)
_HOUSE = r"(?<![\w.,:$#/-])\d{1,6}[A-Za-z]?(?:[-/]\d{1,4})?"
_ORDINAL = r"\d{1,3}(?:st|nd|rd|th)"
_NAME = rf"(?:[A-Z][\w'’.-]{{0,24}}|{_ORDINAL})"
_NAMES = rf"(?:(?!(?i:{_NOT_A_NAME})\b){_NAME} ){{1,4}}"
_LOWER_CASE_NAMES = rf"(?:(?!(?:{_NOT_A_NAME})\b)(?:[a-z]{{1,24}}|{_ORDINAL}) ){{1,2}}"
_NOT_A_YEAR = r"(?:(?<=at )|(?!(?:19|20)\d\d ))"
_HOUSE_AND_STREET = (
    rf"(?:{_HOUSE},? {_NAMES}(?:{_STREET}|{_STREET.lower()})"
    rf"|{_HOUSE} {_LOWER_CASE_NAMES}(?:{_STREET.lower()})"
    rf"|{_HOUSE} (?:[A-Z0-9]{{1,24}} ){{1,4}}(?:{_STREET.upper()})"
    rf"|{_NOT_A_YEAR}{_HOUSE} (?:{_NAMES}(?:{_AMBIGUOUS_STREET})|(?:[NSEW]\.? )?Broadway))\b"
    r"(?! (?i:trips?|journal|fighter|food|art|signs?|bikes?|races?|shows?|musicals?)\b)"
    r"(?: (?:[NS][EW]|[NSEW]|North|South|East|West)\b)?"
)
_SAID_TO_BE_ONE = (
    rf"(?:(?<=address is )|(?<=[Aa]ddress: )|(?<=live at )|(?<=lives at )){_HOUSE}(?: {_NAME}){{1,4}}(?<!\.)"
)
_EUROPEAN = (
    r"\b[A-ZÄÖÅ]\w{1,30}(?:stra(?:ss|ß)e|str\.|gasse|weg|platz|straat|laan|vägen|gatan?|veien|vej|katu)"
    r" \d{1,4}[a-z]?\b"
    rf"|{_HOUSE},? (?i:rue|avenue|boulevard|chemin|quai)(?: (?:(?:de|du|des|la) ){{0,2}}{_NAME}){{1,3}}"
    rf"|\b(?:Via|Calle|Rua|Avenida|Piazza|ul\.) (?:[a-z]{{2,5}} )?(?:{_NAME},? ){{1,3}}\d{{1,4}}\b"
)
_FLAT = r"(?i:(?:apt|apartment|suite|ste|unit|flat|floor|room)\.? ?#?|#)(?:\d{1,5}[A-Za-z]?|[A-Z]\d{0,4})\b"
_POSTCODE = (
    r"(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|(?<=[A-Z]{2} )\d{4})\b"
)
# The town goes only with a postcode; without one it stays, as cities do.
_ENGLISH = re.compile(
    rf"(?:\b{_FLAT},? )?"
    rf"(?:{_HOUSE_AND_STREET}|(?i:\bp\.? ?o\.? box) \d{{1,6}}\b|{_EUROPEAN}|{_SAID_TO_BE_ONE})"
    rf"(?:\.?,?\s{{1,3}}{_FLAT})?(?:\.?(?:,?\s{{1,3}}{_NAME}){{1,5}},?\s{{1,3}}{_POSTCODE})?"
)
_ENGLISH_HINT = re.compile(r"\d[A-Za-z]?,? [A-Za-z0-9]|[a-z.] \d")


def find_addresses(text: str, has_digit: bool) -> Iterator[Span]:
    if not text.isascii():
        yield from _find_chinese(text)
    if has_digit and _ENGLISH_HINT.search(text):
        yield from (Span(*found.span(), "address") for found in _ENGLISH.finditer(text))


def _find_chinese(text: str) -> Iterator[Span]:
    for found in _CHINESE_ANCHOR.finditer(text):
        start = max(0, found.start() - _CHINESE_REACH)
        for lead in _CHINESE_LEAD.finditer(text, start, found.start()):
            start = lead.end()
        if start < found.start() or "单元" in found[0] or "室" in found[0]:
            yield Span(start, found.end(), "address")
