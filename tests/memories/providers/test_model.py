"""The weights, and the data that they were trained on."""

import numpy as np
from safetensors.numpy import load_file

from benchmarks.everyday_sets import TEST, read_changes, read_messages
from memories.language.text import fingerprint
from memories.providers.downloads import EMBEDDER, install_local_model
from memories.providers.local import model
from memories.providers.local.weights import UPDATE, dequantize, map_variables
from tests.helpers import eventually
from training.examples import FOLDER, load_corpus
from training.markup import Mark, find_faults, parse_message


def test_the_update_is_small_and_is_added_to_a_copy_of_the_embedder():
    base, merged, update = (
        map_variables(EMBEDDER.folder),
        map_variables(install_local_model()),
        load_file(UPDATE),
    )
    name = "encoder/layer_7/ffn/linear_0/weight"
    added = update[f"{name}.up"].astype(np.float32) @ update[f"{name}.down"].astype(np.float32)

    assert UPDATE.stat().st_size < 25_000_000
    assert np.abs(dequantize(merged, name) - dequantize(base, name) - added).mean() < np.abs(added).mean() / 3


def test_an_idle_model_is_dropped_and_loads_again(monkeypatch):
    monkeypatch.setattr(model, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(model, "_loaded", {})
    first = model.local_model()

    eventually(lambda: not model._loaded)
    assert model.local_model() is not first


def test_the_markup_gives_offsets_into_the_plain_text():
    example = parse_message("A: Where? ==> so [[home.city other|<<my son>> is in ⟨{L|Rome}⟩]] {x}")

    assert (example.before, example.text) == ("Where?", "so my son is in Rome {x}")
    assert example.marks["span"] == [Mark(3, 20, "home.city other")]
    assert [example.marks[layer][0].start for layer in ("subject", "name", "value")] == [3, 16, 16]


def test_every_training_line_is_well_formed():
    files = list(FOLDER.glob("*/*.txt"))

    assert files and [fault for path in files for fault in find_faults(path)] == []


def test_no_test_message_is_trained_on():
    corpus = load_corpus(held_out=False)
    trained = {fingerprint(line.example.text) for line in corpus.lines} | set(map(fingerprint, corpus.facts))
    tested = [each.text for messages in read_messages(TEST).values() for each in messages]

    assert tested and read_changes(TEST)
    assert sum(fingerprint(text) in trained for text in tested) == 0
