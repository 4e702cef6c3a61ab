"""Finds Chinese expressions of time.

With no spaces to go by, a pattern guards against the common words that end or begin inside it:
以后天气 holds no 后天, and 马上周末 no 上周.
"""

from memories.language.dates.days import Days, Rule, Today

_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "几": 3}
_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_YEARS = _DAYS | {"去": -1}
_OFFSETS = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_SEASONS = "春夏秋冬"

START = r"(?<![\d一二三四五六七八九十百两第])"
NUMBER = r"(\d{1,3}|[一二三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九几])"
SMALL = r"(\d\d?|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
NEAR = r"大前|(?<![以之目提从当面])前|(?<!如)今|(?<![聪证透文])明|大后|(?<![以之然最此随])后"
YEAR = rf"((?:19|20)\d\d|[一二][九〇零][〇零一二三四五六七八九]{{2}}|(?<![过失])去|{NEAR}) ?年"
WHICH = r"(上上|下下|(?<![马晚早加网线以])上|(?<![一以剩线])下|这|(?<![日基成版])本)一?个?"
WEEK = r"(?:周|星期|礼拜)(?![围边期年到])"
WEEKDAY = r"([一二三四五六日天1-7])(?![次起直共些般定样])"
UNIT = r" ?个?(天|周|星期|礼拜|(?<=个)月|年)"


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.partition("十")
    if ten:
        return 10 * _DIGITS.get(tens, 1) + _DIGITS.get(ones, 0)
    return int("".join(str(_DIGITS[digit]) for digit in text))


def _year(today: Today, text: str | None) -> int | None:
    if text is None:
        return None
    return today.day.year + _YEARS[text] if text in _YEARS else _number(text)


def _weekday(name: str) -> int:
    return 6 if name in "日天" else _number(name) - 1


def _date(today: Today, year: str | None, month: str, day: str | None) -> Days:
    return today.yearly(_number(month), _number(day) if day else None, _year(today, year))


def _whole_year(today: Today, year: str, season: str | None) -> Days:
    number = _year(today, year) or today.day.year
    if season:
        return today.season(_SEASONS.index(season), number)
    return today.unit("year", number - today.day.year)


def _week(today: Today, which: str, weekday: str | None, weekend: str | None) -> Days:
    if weekday:
        return today.weekday_of_week(_weekday(weekday), _OFFSETS[which])
    return today.unit("weekend" if weekend else "week", _OFFSETS[which])


def _month(today: Today, which: str, day: str | None) -> Days:
    month = today.unit("month", _OFFSETS[which])
    return today.yearly(month[0].month, _number(day), month[0].year) if day else month


def _away(today: Today, count: str, unit: str, side: str) -> Days:
    return today.away(_UNITS[unit], _number(count) * (-1 if side == "前" else 1))


def _stretch(today: Today, side: str, count: str, unit: str) -> Days:
    return today.stretch(_UNITS[unit], _number(count) * (1 if side in ("未来", "接下来") else -1))


def duration(today: Today, count: str, unit: str) -> Days:
    return _stretch(today, "未来", count, unit)


DURATION = rf"{START}(?<![上下]){NUMBER}{UNIT}(?![以之]?[前后])"
RULES: list[Rule] = [
    (rf"(昨|{NEAR})(?:天|(?<=[昨今明])[日晚早夜])", lambda today, name: today.unit("day", _DAYS[name])),
    (rf"(?:{YEAR}的? ?|{START}){SMALL} ?月份?(?: ?{SMALL} ?[日号])?", _date),
    (rf"(?<!\d){YEAR}(?:的?([{_SEASONS}])[天季]?)?", _whole_year),
    (rf"{WHICH}{WEEK}(?:的?{WEEK})?(?:{WEEKDAY}|(末))?", _week),
    (rf"(?<![每一两\d])(?<!每个){WEEK}{WEEKDAY}", lambda today, name: today.weekday(_weekday(name))),
    (rf"{WHICH}月(?![亮饼球光])(?:的?{SMALL}[日号])?", _month),
    (rf"{START}{NUMBER}{UNIT}[以之]?([前后])", _away),
    (rf"(最近|过去|近|前|这|未来|接下来)的?{NUMBER}{UNIT}", _stretch),
]
