"""Numbers that are known by their form and check digits alone, with no word beside them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import phonenumbers
from stdnum import luhn
from stdnum.cn import ric
from stdnum.us import ssn


class NumberFormat(NamedTuple):
    start: int
    end: int
    type: str | None  # None: a date or the like, which no cue turns into a secret
    certain: bool  # masked even when it is called an order number


_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_HARMLESS = (
    rf"(?:{_YEAR}[-.][01]?\d[-.][0-3]?\d|[0-3]?\d[-.][0-3]?\d[-.]{_YEAR}|{_YEAR}{_MONTH}{_DAY}"
    rf"|{_YEAR} ?- ?{_YEAR}|{_YEAR}-{_MONTH}|(?:[12]?\d?\d\.){{3}}[12]?\d?\d)(?![-.]\d)"
    r"|[1-9]\d{0,2}(?: \d{3})? 000(?: 000)*(?! \d)"
)
_RESIDENT_ID = rf"[1-8][0-7]\d{{4}}[ -]?{_YEAR}[ -]?{_MONTH}[ -]?{_DAY}[ -]?\d{{3}}[ -]?[\dXx]"
_ISSUER = re.compile(r"4|5[0-8]|6|2[2-7]|3[04-9]")
_EXTENSION = r"(?: ?(?:x|ext\.?|转) ?\d{1,5})?"
# Where most readers of English and Chinese dial numbers that start with a trunk zero.
_REGIONS = ("CN", "GB", "AU", "TW", "NZ", "IE", "IN", "FR", "JP")


def only_digits(number: str) -> str:
    return re.sub(r"[^0-9]", "", number)


def _has_id_checksum(number: str) -> bool:
    compact = re.sub("[ -]", "", number).upper()
    return bool(ric.calc_check_digit(compact) == compact[-1])


def _is_card(number: str) -> bool:
    digits = only_digits(number)
    if not 14 <= len(digits) <= 19 or not _ISSUER.match(digits):
        return False
    return bool(luhn.is_valid(digits))


def _is_international(number: str) -> bool:
    if len(only_digits(number)) < 8:
        return False
    try:
        parsed = phonenumbers.parse(re.sub("^00", "+", number))
    except phonenumbers.NumberParseException:
        return False
    check = phonenumbers.is_possible_number if number.startswith("+") else phonenumbers.is_valid_number
    return check(parsed)


def _is_national(number: str) -> bool:
    digits = only_digits(number)
    if not 10 <= len(digits) <= 12 or ("." in number and "-" in number):
        return False
    return bool(_numbering_plan(_REGIONS[:2] if number.isdigit() else _REGIONS).fullmatch(digits, 1))


@cache
def _numbering_plan(regions: tuple[str, ...]) -> re.Pattern[str]:
    """Joins the library's own patterns into one, which is far quicker than parsing for each region in turn."""
    plans = filter(None, map(phonenumbers.PhoneMetadata.metadata_for_region, regions))
    kinds = [kind for plan in plans for kind in (plan.fixed_line, plan.mobile) if kind]
    return re.compile("|".join(f"(?:{kind.national_number_pattern})" for kind in kinds))


class _Rule(NamedTuple):
    type: str | None
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool]
    certain: bool


def _rule(type: str | None, form: str, accepts: Callable[[str], bool] = bool, certain: bool = False) -> _Rule:
    return _Rule(type, re.compile(rf"(?:{form})(?!\d|\.\d)", re.ASCII), accepts, certain)


_RULES = (
    _rule("national_id", _RESIDENT_ID, _has_id_checksum, certain=True),
    # A province and a birth date in the right places say more than the check digit does.
    _rule("national_id", _RESIDENT_ID),
    _rule("card", r"\d{4}([ .-]{1,3})\d{4}\1\d{4}\1\d{4}\1\d{3}", _is_card, certain=True),
    _rule("card", r"\d{4}([ .-]{1,3})(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})", _is_card, certain=True),
    _rule("card", r"\d{16}|3[47]\d{13}", _is_card, certain=True),
    _rule("card", r"\d{14,19}|\d{6} \d{10,13}", _is_card),
    # Some UnionPay cards were issued with no Luhn digit.
    _rule("card", r"62\d\d([ -]?)\d{4}\1\d{4}\1\d{4}(?:\1\d{1,3}(?!/))?"),
    _rule("national_id", r"\d{3}([ -])\d\d\1\d{4}(?!-\d)", lambda number: ssn.is_valid(only_digits(number))),
    _rule("phone", r"(?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d(?:[ .-]?\d{4}[ .-]?\d{4}|\d[ -]\d{3}[ -]\d{4})"),
    _rule(
        "phone",
        rf"(?:(?:\+|00)?1[ .-]?)?(?:\(\d{{3}}\)[ -]?|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}}{_EXTENSION}(?!-\d)",
    ),
    _rule(
        "phone",
        r"(?:(?<=\bat )|(?<=text ))\d{10}",
        lambda number: bool(_numbering_plan(("US", "CA")).fullmatch(number)),
    ),
    _rule(None, _HARMLESS),
)
# These have no fixed length: the longest reading that validates wins.
_DIALLED = (
    (re.compile(r"\(?(?:\+|00(?=\d{1,3}[ -]))[1-9](?:[ .()-]{0,3}\d){6,15}"), _is_international),
    (re.compile(r"\(?0[1-9](?:[ .)-]{0,2}\d){7,11}"), _is_national),
)
_GROUP_END = re.compile(r"\d(?![\d.-])")
_GROUP_START = re.compile(r"(?<![\d+])(?<!\d\.)[+(\d]")


def find_formats(text: str, start: int, end: int) -> Iterator[NumberFormat]:
    """Reads a run of digit groups from the left. One run may hold several numbers."""
    while group := _GROUP_START.search(text, start, end):
        known = _match_fixed(text, group.start(), end) or _match_dialled(text, group.start(), end)
        if known:
            yield known
        start = known.end if known else group.end()


def _match_fixed(text: str, start: int, end: int) -> NumberFormat | None:
    for rule in _RULES:
        found = rule.pattern.match(text, start, end)
        if found and rule.accepts(found[0]):
            return NumberFormat(start, found.end(), rule.type, rule.certain)
    return None


def _match_dialled(text: str, start: int, end: int) -> NumberFormat | None:
    for pattern, accepts in _DIALLED:
        if not (found := pattern.match(text, start, end)):
            continue
        stops = [group.end() for group in _GROUP_END.finditer(text, start, min(end, found.end() + 1))]
        for stop in reversed(stops):
            if start + 8 < stop <= found.end() and accepts(text[start:stop].lstrip("(")):
                return NumberFormat(start, stop, "phone", certain=False)
    return None
