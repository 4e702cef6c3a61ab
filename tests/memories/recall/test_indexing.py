import pytest

from memories import jobs
from memories.errors import ErasedError
from memories.jobs.worker import run_next_job
from memories.models import Job, Passage
from memories.recall.indexing import BATCH, embedding_progress, index_messages, schedule_reembedding
from memories.recall.search import search
from memories.vaults.locking import erasing
from memories.writing.editing import add_memory
from memoryhub.tasks import handle_job
from tests.helpers import exhaust_retries, say, work


def test_a_long_message_is_found_once_by_the_part_that_matches(owner):
    filler = "The quarterly report covers sales in every region of the company. " * 40
    say(owner, f"{filler}My violin teacher is called Orla. {filler}")
    work("index")
    for query in ("Orla", "谁教我拉小提琴？"):
        (hit,) = search(owner, query)
        assert "My violin teacher is called Orla." in hit.text
        assert len(hit.text) < 1000


def test_one_word_in_a_huge_message_outranks_short_ones_that_lack_it(owner, embedder):
    embedder.status = lambda texts: 503
    say(owner, "Sales rose in every region. " * 3000 + "The code for the shed is zephyr.")
    say(owner, *(f"Ticket {number} needs a code review" for number in range(100)))
    work("index")
    assert search(owner, "shed code")[0].text.endswith("zephyr.")


def test_the_end_of_a_long_reply_is_found_by_keyword_and_owes_no_vector(owner):
    say(owner, "Here are some wines to try with fish. " * 200 + "Last, an Albariño.", role="assistant")
    work("index")
    assert "Albariño" in search(owner, "albarino")[0].text
    assert embedding_progress(owner.vault) == (1, 1)


def test_contact_details_reach_neither_the_index_nor_the_embedder(owner, embedder):
    say(owner, "Mail me at demo@example.com about the trip")
    work("index")
    assert search(owner, "demo@example.com trip")[0].text == "Mail me at [EMAIL] about the trip"
    assert "example.com" not in str(embedder.requests)


def test_indexing_again_replaces_passages(owner):
    conversation = say(owner, "I keep bees")
    work("index")
    conversation.messages.update(to_index=True)
    jobs.schedule(owner.vault, Job.Kind.INDEX)
    work("index")
    assert Passage.objects.count() == 1


def test_an_erasure_during_the_work_drops_its_result(owner):
    say(owner, "I keep bees")
    job = Job.objects.select_related("vault").get(kind="index")
    with erasing(owner.vault):
        pass
    with pytest.raises(ErasedError):
        index_messages(job)
    assert not Passage.objects.exists()


def test_keywords_serve_while_the_embedder_is_down_and_vectors_follow(owner, embedder):
    embedder.status = lambda texts: 503
    say(owner, "I keep bees", "My car is red")
    work("index")
    exhaust_retries("embed")
    assert [hit.text for hit in search(owner, "bees")] == ["I keep bees"]
    assert (embedding_progress(owner.vault), jobs.status(owner.vault).failed) == ((0, 2), 1)

    embedder.status = lambda texts: 200
    jobs.flush(owner.vault)
    work("embed")
    assert search(owner, "honey")[0].text == "I keep bees"
    assert (embedding_progress(owner.vault), jobs.status(owner.vault).failed) == ((2, 2), 0)


def test_a_refused_text_costs_the_others_nothing_and_is_shown_as_failed(owner, embedder):
    embedder.status = lambda texts: 400 if "I grow hemlock" in texts else 200
    say(owner, "I keep bees", "I grow hemlock", "My car is red")
    work("index")
    assert embedding_progress(owner.vault) == (2, 3)
    exhaust_retries("embed")
    assert Job.objects.get(kind="embed").failed
    assert search(owner, "hemlock")[0].text == "I grow hemlock"


@pytest.mark.parametrize("reshape", [lambda vectors: vectors[:, :128], lambda vectors: vectors[:, ::-1]])
def test_a_new_model_is_never_compared_with_the_old(owner, embedder, settings, reshape):
    add_memory(owner, "I keep bees")
    add_memory(owner, "My car is red")
    settings.EMBED_MODEL, embedder.reshape = "second", reshape
    assert search(owner, "honey") == []
    assert [hit.text for hit in search(owner, "bees")] == ["I keep bees"]
    schedule_reembedding()
    work("embed")
    assert search(owner, "honey")[0].text == "I keep bees"


def test_embedding_anew_resumes_after_a_stop(owner, embedder, settings):
    settings.EMBED_BATCH = 200
    say(owner, *map(str, range(BATCH + 5)))
    work("index")
    settings.EMBED_MODEL, embedder.requests = "second", []
    schedule_reembedding()
    run_next_job(owner.vault.id, "embed", handle_job)
    assert embedding_progress(owner.vault) == (BATCH, BATCH + 5)
    Job.objects.all().delete()
    schedule_reembedding()
    work("embed")
    assert embedding_progress(owner.vault) == (BATCH + 5, BATCH + 5)
    assert [len(request["input"]) for request in embedder.requests] == [BATCH, 5]
