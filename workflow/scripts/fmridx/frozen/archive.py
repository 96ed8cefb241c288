"""A frozen model's file: an NPZ of plain arrays, one of which is a JSON header. Reading it runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike, whole

FORMAT = 1
LARGEST = 3 * 2**30  # bytes, unpacked


def write_archive(path: PathLike, header: dict[str, Any], content: Any) -> None:
    """`content` is made of arrays, dataclasses and what JSON holds. The header says where each array belongs."""
    arrays: dict[str, np.ndarray] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        if is_dataclass(value):
            return {
                "type": type(value).__name__,
                "fields": {f.name: outline(getattr(value, f.name)) for f in fields(value)},
            }
        if isinstance(value, Mapping):
            return {"items": {key: outline(item) for key, item in value.items()}}
        return [outline(item) for item in value] if isinstance(value, list | tuple) else value

    text = json.dumps({"format": FORMAT, **header, "content": outline(content)}, default=lambda number: number.item())
    with whole(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)


def read_header(path: PathLike) -> dict[str, Any]:
    with _opened(path) as (header, _):
        return header


def read_content(path: PathLike, types: Mapping[str, type]) -> Any:
    """The content as it was written. Only the given dataclasses can be made."""
    with _opened(path) as (header, arrays):

        def build(outline: Any) -> Any:
            match outline:
                case {"array": name}:
                    return arrays[name]
                case {"type": name, "fields": parts}:
                    return types[name](**{key: build(part) for key, part in parts.items()})
                case {"items": items}:
                    return {key: build(item) for key, item in items.items()}
                case list():
                    return [build(item) for item in outline]
            return outline

        return build(header["content"])


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > LARGEST:
                raise InputError(f"{path} unpacks to over {LARGEST >> 30} GB, which no frozen model does.")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} has the newer format {header['format']}, and this version reads {FORMAT}. Upgrade fmridx."
                )
            yield header, arrays
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"The model {path} does not exist. Correct the path.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, MemoryError) as error:
        raise InputError(f"{path} is cut short, or is no frozen model of fmridx ({error}). Ask for it again.") from None
