"""Makes the local model by adding the trained update to a copy of the converted embedder.

Starting from the converted file means that neither an upgrade nor new weights download the base again.
CTranslate2 writes its format but has no reader for it; `ModelSpec._serialize` there defines the layout.
"""

import shutil
import struct
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from safetensors.numpy import load_file

UPDATE = Path(__file__).with_name("update.safetensors")
_TYPES = ("float32", "int8", "int16", "int32", "float16")


def map_variables(folder: Path, mode: Literal["r", "r+"] = "r") -> dict[str, np.ndarray]:
    """Returns the model's variables as views of its file."""
    path, variables = folder / "model.bin", {}
    whole = np.memmap(path, np.uint8, mode)
    with path.open("rb") as file:
        _version, _name, _revision = _number(file, "I"), _string(file), _number(file, "I")
        for _ in range(_number(file, "I")):
            name = _string(file)
            shape = [_number(file, "I") for _ in range(_number(file, "B"))]
            kind, size = _TYPES[_number(file, "B")], _number(file, "I")
            start = file.tell()
            variables[name] = whole[start : file.seek(size, 1)].view(kind).reshape(shape)
    return variables


def dequantize(variables: dict[str, np.ndarray], name: str) -> np.ndarray:
    return np.asarray(variables[name] / variables[f"{name}_scale"][:, None], np.float32)


def merge_update(base: Path, target: Path) -> None:
    shutil.copytree(base, target, dirs_exist_ok=True)
    variables = map_variables(target, "r+")
    update = {name: value.astype(np.float32) for name, value in load_file(UPDATE).items()}
    for name, variable in variables.items():
        if name in update:
            variable[...] = update[name]
        elif f"{name}.up" in update:
            merged = dequantize(variables, name) + update[f"{name}.up"] @ update[f"{name}.down"]
            scale = 127 / np.abs(merged).max(axis=1)
            variable[...], variables[f"{name}_scale"][...] = np.rint(merged * scale[:, None]), scale


def _number(file: BinaryIO, form: str) -> int:
    return int(struct.unpack(form, file.read(struct.calcsize(form)))[0])


def _string(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()
