"""Runs a prepared model on ONNX Runtime, and fits text to its window without dropping any."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from tokenizers import Encoding, Tokenizer

from openbook.core.cpu import usable_cores
from openbook.core.records import Vectors
from openbook.errors import ModelError
from openbook.models.inputs import input_value
from openbook.models.spec import ModelSpec, read_json
from openbook.text.words import well_formed

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    """One input to the model."""

    text_index: int
    """Which of the caller's texts it holds, or holds a part of."""
    ids: list[int]
    types: list[int]
    text_start: int
    """Where the text's tokens start among `ids`."""
    offsets: list[tuple[int, int]]
    """The characters behind each of the text's tokens. A prompt's window has none."""
    task_id: int | None = None
    """Which adapter to run, in a model that has one for each task."""


class Encoder:
    """A tokenizer and its model. A window runs unpadded on one core, so its result never depends on its batch."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder
        try:
            self.spec = ModelSpec(**read_json(folder / "card.json"))
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises plain Exception
            raise self._damaged(error) from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text
        self._single_template, self._pair_template = self._tokenizer.encode("a"), self._tokenizer.encode("a", "a")
        self.max_text_tokens = self.spec.window - sum(self._single_template.special_tokens_mask)
        self._threads = ThreadPoolExecutor(usable_cores(), thread_name_prefix="openbook")
        self._sessions: dict[str, Any] = {}
        self._session_lock = threading.Lock()

    def tokenize(self, texts: Sequence[str]) -> list[Encoding]:
        """The tokens of each text, with no special ones."""
        return [self._tokenizer.encode(well_formed(text), add_special_tokens=False) for text in texts]

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        cleaned = [well_formed(text) for text in texts]
        return [len(tokens) for tokens in self._tokenizer.encode_batch_fast(cleaned, add_special_tokens=False)]

    def windows(self, texts: Sequence[str]) -> list[Window]:
        """Each text in as many windows as it needs."""
        windows = []
        for index, tokens in enumerate(self.tokenize(texts)):
            for part in _slices(len(tokens), self.max_text_tokens, overlap=0):
                ids, types, [start] = _fill(self._single_template, tokens.ids[part])
                windows.append(Window(index, ids, types, start, tokens.offsets[part]))
        return windows

    def prompt_windows(self, prompts: Sequence[str], *, overlap: int) -> list[Window]:
        """Each prompt in as many windows as it needs. All of them end as it does, since its question stands there."""
        ending_size = self.spec.window // 4
        windows = []
        for index, tokens in enumerate(self.tokenize(prompts)):
            body, ending = tokens.ids[:-ending_size], tokens.ids[-ending_size:]
            for part in _slices(len(body), self.max_text_tokens - ending_size, overlap=min(overlap, ending_size)):
                ids, types, [start] = _fill(self._single_template, body[part] + ending)
                windows.append(Window(index, ids, types, start, offsets=[]))
        return windows

    def question_windows(self, question: str, instruction: str, texts: Sequence[str], *, overlap: int) -> list[Window]:
        """Each text, then the question and an instruction as one prompt, in as many windows as they need."""
        question_tokens, instruction_tokens, *tokenized = self.tokenize([question, instruction, *texts])
        room = self.max_text_tokens - len(instruction_tokens)
        question_parts = [question_tokens.ids[part] for part in _slices(len(question_tokens), room // 2, overlap=0)]
        windows = []
        for (index, tokens), question_ids in product(enumerate(tokenized), question_parts):
            for part in _slices(len(tokens), room - len(question_ids), overlap=min(overlap, room // 4)):
                prompt = tokens.ids[part] + question_ids + instruction_tokens.ids
                ids, types, [start] = _fill(self._single_template, prompt)
                windows.append(Window(index, ids, types, start, tokens.offsets[part]))
        return windows

    def pair_windows(self, query: str, texts: Sequence[str], *, overlap: int, text_first: bool = False) -> list[Window]:
        """Each text with the query, such as a question or a claim, in as many windows as the two need."""
        room = self.spec.window - sum(self._pair_template.special_tokens_mask)
        query_tokens, *tokenized = self.tokenize([query, *texts])
        query_parts = [query_tokens.ids[part] for part in _slices(len(query_tokens), room // 2, overlap=0)]
        windows = []
        for (index, tokens), query_ids in product(enumerate(tokenized), query_parts):
            for part in _slices(len(tokens), room - len(query_ids), overlap=min(overlap, room // 4)):
                if text_first:
                    ids, types, [start, _] = _fill(self._pair_template, tokens.ids[part], query_ids)
                else:
                    ids, types, [_, start] = _fill(self._pair_template, query_ids, tokens.ids[part])
                windows.append(Window(index, ids, types, start, tokens.offsets[part]))
        return windows

    def run(self, windows: Sequence[Window], reduce: Callable[[Window, list[Vectors]], T]) -> list[T]:
        """Run the windows on all cores. `reduce` shrinks each output as it comes, which bounds memory."""
        return self.map(lambda window: reduce(window, self._outputs(window)), windows)

    def map(self, work: Callable[[Window], T], windows: Sequence[Window]) -> list[T]:
        """Do some work with the loaded model for each window, on all cores."""
        if not windows:
            return []
        self.load()
        # The longest go first, so that all cores end at about the same time.
        longest_first = sorted(range(len(windows)), key=lambda n: -len(windows[n].ids))
        results = dict(zip(longest_first, self._threads.map(lambda n: work(windows[n]), longest_first), strict=True))
        return [results[n] for n in range(len(windows))]

    def load(self) -> None:
        """Load the weights now, rather than on first use."""
        self._session("model.onnx")

    def output_names(self) -> list[str]:
        """The names of the outputs, in the order that `run` gives them."""
        return [output.name for output in self._session("model.onnx").get_outputs()]

    def _outputs(self, window: Window) -> list[Vectors]:
        given = {}
        for declared in self._session("model.onnx").get_inputs():
            given[declared.name] = input_value(declared, window.ids, window.types, window.task_id)
            if given[declared.name] is None:
                raise ModelError(
                    f"{self.name} takes an input `{declared.name}`, which Openbook cannot give. Name another model."
                )
        return self._run_graph("model.onnx", given)

    def _run_graph(self, file: str, given: dict[str, Any]) -> list[Vectors]:
        """Run a graph on those of the given inputs that it takes."""
        session = self._session(file)
        try:
            outputs: list[Vectors] = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"{self.name} failed to run ({_first_line(error)}). Name another model.") from error
        return outputs

    def _session(self, file: str) -> Any:
        """A graph's ONNX Runtime session, which is made on first use."""
        import onnxruntime

        with self._session_lock:
            if file not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                options.enable_mem_pattern = False  # every sequence has a length of its own
                options.log_severity_level = 4
                try:
                    self._sessions[file] = onnxruntime.InferenceSession(
                        str(self._folder / file),
                        options,
                        providers=["CPUExecutionProvider"],
                        disabled_optimizers=["SkipLayerNormFusion"],  # the fused form is slower than its parts
                    )
                except Exception as error:
                    raise self._damaged(error) from error
            return self._sessions[file]

    def _damaged(self, error: Exception) -> ModelError:
        return ModelError(f"Could not load {self.name} ({_first_line(error)}). Delete {self._folder} and try again.")


def _fill(template: Encoding, *sequences: list[int]) -> tuple[list[int], list[int], list[int]]:
    """Put sequences among the special tokens of a sample input. Return the ids, the types and each one's start."""
    ids: list[int] = []
    types: list[int] = []
    starts: list[int] = []
    for token, type_id, sequence in zip(template.ids, template.type_ids, template.sequence_ids, strict=True):
        if sequence is None:
            ids.append(token)
        elif sequence == len(starts):  # the sample's text may be several tokens, and only its first is replaced
            starts.append(len(ids))
            ids += sequences[sequence]
        types += [type_id] * (len(ids) - len(types))
    return ids, types, starts


def _slices(length: int, size: int, *, overlap: int) -> list[slice]:
    """Slices of at most `size` that cover the length. A length of 0 gets one."""
    return [slice(start, start + size) for start in range(0, max(1, length - overlap), size - overlap)]


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
