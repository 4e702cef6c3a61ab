"""Retells a conversation by choosing among the user's own sentences."""

from collections.abc import Callable, Iterable, Sequence

from memories.language.cues import is_important, is_question, is_small_talk
from memories.language.terms import terms
from memories.language.text import fingerprint, one_line, sentences
from memories.language.tokens import clip, count_tokens

_SENTENCE_TOKENS = 60


def told_sentences(turns: Iterable[tuple[str, str]]) -> list[str]:
    """Takes the speaker's name, if any, and the text of each of the user's turns."""
    return [
        f"{name}: {sentence}" if name else sentence
        for name, text in turns
        for sentence in map(one_line, sentences(text))
        if sentence and not is_small_talk(sentence)
    ]


def pick_sentences(candidates: Sequence[str], tokens: int, holds_fact: Callable[[str], bool]) -> str:
    """Returns the sentences that say the most for their length, in their own order, one a line."""
    left = list({fingerprint(each): clip(each, _SENTENCE_TOKENS) for each in candidates}.values())
    order = {sentence: place for place, sentence in enumerate(left)}
    # Weighing reads each sentence, which is wasted where all of them fit.
    all_fit = sum(count_tokens(each) + 1 for each in left) <= tokens
    facts = {
        each: (1 if all_fit else _weight(each, holds_fact), set(terms(each)), count_tokens(each) + 1)
        for each in left
    }
    chosen, covered = list[str](), set[str]()
    while left := [each for each in left if facts[each][2] <= tokens and facts[each][1] - covered]:
        best = max(
            left, key=lambda each: facts[each][0] * len(facts[each][1] - covered) / (facts[each][2] + 8)
        )
        chosen.append(best)
        covered |= facts[best][1]
        tokens -= facts[best][2]
    return "\n".join(sorted(chosen, key=order.__getitem__))


def _weight(sentence: str, holds_fact: Callable[[str], bool]) -> float:
    if is_important(sentence):
        return 4
    return 0.7 if is_question(sentence) else 2 if holds_fact(sentence) else 1
