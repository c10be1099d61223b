"""The sentence-embedding model that SEARCH_MODEL names. Search is whole without it."""

import hashlib
import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from marketplace.site.search import words

# Raise this with any change to how a package is embedded: the sweep then embeds each again.
RECIPE = 1
RETRY_SECONDS = 600

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 128
# A name and a description are embedded apart, since an odd name would garble the sentence.
_NAME_WEIGHT = 0.45
_LETTERS_PER_EXTRA_TOKEN = 6

Vector = NDArray[np.float32]

logger = logging.getLogger(__name__)


class Encoder:
    def __init__(self, source: str) -> None:
        """`source` is a folder, or a name on the Hugging Face hub."""
        # Imported here: a site without a model is spared their time and memory.
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        network, vocabulary = _files(source)
        with network.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        # Vectors carry this. It leaves out a folder's path, which may differ between hosts.
        self.name = f"{Path(source).name}:{digest}:{RECIPE}"

        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._inputs = [it.name for it in self._session.get_inputs()]
        self.dimensions = len(self.embed("test"))

    def embed(self, text: str) -> Vector:
        """The mean of its tokens' vectors, at unit length."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return unit(output.reshape(-1, output.shape[-1]).mean(axis=0))

    def embed_listing(self, name: str, description: str, tags: list[str]) -> Vector:
        title = ", ".join([words.without_camel_case(name).replace("_", " "), *tags])
        return unit(self.embed(description) + _NAME_WEIGHT * self.embed(title))

    def is_word(self, word: str) -> bool:
        """Whether the model's vocabulary has it whole, as it has no misspelling."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) == 1

    def knows(self, word: str) -> bool:
        """A model spells out nonsense in many small tokens, and then finds it near anything."""
        tokens = self._tokenizer.encode(word, add_special_tokens=False)
        return word.isalpha() and len(tokens) <= 1 + len(word) // _LETTERS_PER_EXTRA_TOKEN


def unit(vector: Vector) -> Vector:
    return vector / (np.linalg.norm(vector) or np.float32(1))


@dataclass
class _Attempt:
    thread: threading.Thread
    started: float


_encoders: dict[str, Encoder] = {}
_attempts: dict[str, _Attempt] = {}
_lock = threading.Lock()


def current(wait: float = 0) -> Encoder | None:
    """None where the model is off, cannot be had, or is still loading in the background."""
    source = settings.SEARCH_MODEL
    if source and source not in _encoders:
        with _lock:
            earlier = _attempts.get(source)
            if not earlier or (
                not is_loading() and time.monotonic() > earlier.started + RETRY_SECONDS
            ):
                thread = threading.Thread(target=_load, args=(source, not earlier), daemon=True)
                _attempts[source] = _Attempt(thread, time.monotonic())
                thread.start()
        _attempts[source].thread.join(wait)
    return _encoders.get(source)


def is_loading() -> bool:
    attempt = _attempts.get(settings.SEARCH_MODEL)
    return bool(attempt and attempt.thread.is_alive())


def _load(source: str, is_first_attempt: bool) -> None:
    try:
        _encoders[source] = Encoder(source)
    except Exception as problem:  # the hub's client and onnxruntime each have many kinds
        if is_first_attempt:
            cause = str(problem).partition("\n")[0]
            logger.warning("Searching by words alone: the model %s did not load. %s", source, cause)


def _files(source: str) -> tuple[Path, Path]:
    folder = Path(source).expanduser()
    if folder.is_dir() or folder.is_absolute():
        return _in_folder(folder)

    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(source, _TOKENIZER), str):
        with suppress(FileNotFoundError):
            return _in_folder(Path(cached).parent)
    offered = list_repo_files(source)
    for name in [it for it in _NETWORKS if it in offered][:1]:
        hf_hub_download(source, name)
    return _in_folder(Path(hf_hub_download(source, _TOKENIZER)).parent)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    for name in _NETWORKS:
        if (folder / name).is_file() and (folder / _TOKENIZER).is_file():
            return folder / name, folder / _TOKENIZER
    raise FileNotFoundError(f"It needs {_TOKENIZER} and one of {', '.join(_NETWORKS)}.")
