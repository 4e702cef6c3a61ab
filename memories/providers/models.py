"""The models that run in process: where they come from and how they reach the disk.

A model's folder appears by one rename, so a folder that exists is whole.
"""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings


class ModelUnavailable(Exception):
    """The text is one line for the operator: the cause and the cure."""


@dataclass(frozen=True)
class LocalModel:
    repository: str
    revision: str
    tokenizer_file: str
    convert: Callable[[Path, Path], None]

    @property
    def folder(self) -> Path:
        return Path(settings.MODEL_DIR) / f"{self.repository.rpartition('/')[2]}-{self.revision[:8]}"


def _convert_embedder(source: Path, target: Path) -> None:
    from memories.providers.bert import convert_encoder

    convert_encoder(source, target)


EMBEDDER = LocalModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentencepiece.bpe.model",  # The same vocabulary as tokenizer.json takes 300 MB of memory.
    _convert_embedder,
)


def _convert_judge(source: Path, target: Path) -> None:
    from safetensors.numpy import load_file, save_file

    from memories.providers.bert import convert_encoder

    convert_encoder(source, target, prefix="roberta.", first_position=2)
    weights = load_file(source / "model.safetensors")
    head = {name: value for name, value in weights.items() if name.startswith("classifier.")}
    save_file(head, target / "head.safetensors")


JUDGE = LocalModel(
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "tokenizer.json",
    _convert_judge,
)


def fetch_models() -> None:
    """Make sure that every model the settings call for is on disk."""
    if not settings.EMBED_URL:
        fetch_model(EMBEDDER)
    if not settings.CHAT_URL:
        try:
            fetch_model(JUDGE)
        except ModelUnavailable as error:
            print(f"{error} Until then the contradiction audit uses rules alone.", file=sys.stderr)


def fetch_model(model: LocalModel) -> Path:
    if model.folder.is_dir():
        return model.folder
    try:
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        with (model.folder.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not model.folder.is_dir():
                _install(model)
    except OSError as error:
        raise ModelUnavailable(
            f"Cannot write {model.folder} ({error.strerror}). It needs 700 MB of free space at first."
        ) from error
    return model.folder


def _install(model: LocalModel) -> None:
    # The scratch folder has a fixed name, so that finished downloads outlive an interrupted start.
    scratch = model.folder.with_name(f".{model.folder.name}.partial")
    converted = scratch / "converted"
    converted.mkdir(parents=True, exist_ok=True)
    _download(model, scratch)
    model.convert(scratch, converted)
    shutil.copy(scratch / model.tokenizer_file, converted)
    converted.rename(model.folder)
    shutil.rmtree(scratch)


def _download(model: LocalModel, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The library reads this when it is imported.
    from huggingface_hub import hf_hub_download

    print(f"Downloading {model.repository} (first start only)", file=sys.stderr)
    try:
        for name in ("config.json", model.tokenizer_file, "model.safetensors"):
            hf_hub_download(model.repository, name, revision=model.revision, local_dir=folder, token=False)
    except Exception as error:  # The hub's client raises many unrelated classes.
        raise ModelUnavailable(
            f"Cannot download {model.repository} ({type(error).__name__}). Check the network and the free "
            f"space, set HF_ENDPOINT to a mirror, or copy {model.folder} from another machine."
        ) from error
