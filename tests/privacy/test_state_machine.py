"""Two people say, learn, edit, forget, wipe and recall in any order. Each fact holds a word of its own,
so that any text can be traced to its owner and to whether it should still exist."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memories.forgetting import erase
from memories.models import Message, Passage
from memories.recall.search import search
from memories.vaults.owners import owner_access
from memories.writing.conversations import start_conversation
from memories.writing.editing import change_memory
from privacy.wipe import wipe
from tests.helpers import chat, remembered, settle, shown, tables_holding, work

people = st.sampled_from(["ada", "bo"])
picks = st.integers(0, 5)


class TwoPeople(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.users = {name: User.objects.create_user(name) for name in ("ada", "bo")}
        self.words = (f"qux{chr(97 + n // 26)}{chr(97 + n % 26)}zel" for n in count())
        self.owner_of, self.unlearned, self.current = {}, set(), set()
        self.earlier, self.forgotten, self.wiped = {}, set(), set()

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def access(self, name):
        return owner_access(self.users[name])

    def pick(self, name, number):
        words = sorted(word for word in self.current if self.owner_of[word] == name)
        word = words[number % len(words)] if words else None
        return word, word and self.access(name).memories().active().get(text__contains=word)

    def new_word(self, name):
        word = next(self.words)
        self.owner_of[word], self.earlier[word] = name, set()
        return word

    @rule(name=people, new_chat=st.booleans())
    def say(self, name, new_chat):
        access, word = self.access(name), self.new_word(name)
        conversation = access.conversations().order_by("-created_at").first()
        chat(access, f"I am allergic to {word}", start_conversation(access) if new_chat else conversation)
        self.unlearned.add(word)

    @rule()
    def learn(self):
        for name in self.users:
            settle(self.access(name))
        self.current |= self.unlearned
        self.unlearned = set()
        assert not any(tables_holding(word) for word in self.wiped)

    @rule(name=people, number=picks)
    def edit(self, name, number):
        old, memory = self.pick(name, number)
        if memory:
            new = self.new_word(name)
            change_memory(self.access(name), memory, f"I am allergic to {new}")
            self.earlier[new] = self.earlier[old] | {old}
            self.current = self.current - {old} | {new}

    @rule(name=people, number=picks, delete_messages=st.booleans())
    def forget(self, name, number, delete_messages):
        word, memory = self.pick(name, number)
        if memory:
            assert erase(self.access(name), memory, delete_messages=delete_messages).remaining == 0
            self.current.remove(word)
            self.forgotten |= self.earlier[word] | {word}

    @rule(name=people, purge_now=st.booleans())
    def wipe(self, name, purge_now):
        wipe(self.access(name))
        self.wiped |= {word for word, owner in self.owner_of.items() if owner == name}
        self.current -= self.wiped
        self.unlearned -= self.wiped
        if purge_now:
            work("purge")

    @rule(name=people)
    def recall(self, name):
        access = self.access(name)
        query = "what am I allergic to? " + " ".join(self.owner_of)
        seen = [hit.text for hit in search(access, query, limit=200)]
        seen += [shown(access, query, conversation) for conversation in (None, *access.conversations())]
        seen.append(chat(access, "what do you know about me?").reply.content)
        for word, owner in self.owner_of.items():
            if owner != name or word in self.forgotten | self.wiped:
                assert word not in str(seen)
            elif word in self.current:
                assert word in str(seen)

    @invariant()
    def memories_are_exactly_the_current_facts(self):
        for name in self.users:
            expected = sorted(
                f"I am allergic to {word}" for word in self.current if self.owner_of[word] == name
            )
            assert remembered(self.access(name)) == expected

    @invariant()
    def what_was_forgotten_is_only_in_sealed_messages(self):
        for word in self.forgotten:
            assert not Passage.objects.filter(text__contains=word).exists()
            assert not Message.objects.filter(content__contains=word, sealed=False).exists()


def test_no_order_of_actions_leaks_loses_or_revives_a_fact(db):
    options = settings(
        max_examples=12,
        stateful_step_count=25,
        derandomize=True,
        # Shrinking a failure takes longer than a test may.
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(TwoPeople, settings=options)
