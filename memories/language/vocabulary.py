"""Defines word lists for keyword search. Stored passages keep the terms that they were indexed with."""

_STOP_WORDS = """
    about above after again against all also am an and any are aren as at be because been before being below
    between both but by can cannot could couldn did didn do does doesn doing don done down during each else
    few for from further had hadn has hasn have haven having he her here hers herself him himself his how i
    if in into is isn it its itself just me might more most much must my myself no nor not of off on once
    only or other our ours ourselves out over own same shall she should shouldn so some such than that the
    their theirs them themselves then there these they this those through to too under until up us very was
    wasn we were weren what when where which while who whom whose why will with would wouldn you your yours
    yourself yourselves a many
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Particles, pronouns and question words. Beside another character they still make a pair (目的, 了解).
CHINESE_STOP_CHARACTERS = frozenset("的了吗呢吧啊呀哦嗯是在我你您他她它们这那哪什么怎和与就都也很还个有谁")

# Forms that no stemmer joins: "What did I buy?" must find "I bought". The first of each group is the base.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children kid kids, choose chose chosen, come came, dig dug, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
    fight fought, find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, keep kept, knife knives, know knew known, lead led, learn learnt,
    leave left, lend lent, lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid,
    person people, ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent,
    shoot shot, show shown, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent,
    stand stood, steal stole stolen, swim swam swum, take took taken, teach taught, tell told,
    think thought, throw threw thrown, tooth teeth, understand understood, wake woke woken,
    wear wore worn, wife wives, win won, woman women, write wrote written,
    mother mom mum moms, father dad dads, favorite favourite favourites fav fave, color colour colours
"""
BASE_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(",") for form in group.split()[1:]}

# Words that greet, or frame a request, without naming a topic.
FRAMING_WORDS = """
    please remember recall remind mention tell say ask know wonder think want need help give talk discuss
    describe earlier previous previously ever recently currently usually likely maybe may really kind type
    sort thing something anything happen
    hi hello hey thanks ok okay yes yeah sure good great nice cool morning bye hm hmm haha lol
    好 谢 嗨 哈 请 帮 想 说 问 聊 记 得 知 道 告 诉 一 下 些 多 少 来 着 做 过 要 能
"""
