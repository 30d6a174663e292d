"""Loading an ONNX file, and feeding it pictures in the form that it takes."""

import math
import os
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from augment.core import limits
from augment.core.arrays import Array
from augment.core.errors import AugscopeError, missing_extra
from augment.core.wording import suggestion
from augment.storage.samples import model_file

Shape = tuple[int, ...]

LAYOUTS = ("auto", "nchw", "nhwc", "flat")
_MEAN_AND_DEVIATION: dict[str, tuple[Any, Any]] = {
    "0..1": (0, 1),
    "0..255": (0, 1 / 255),
    "-1..1": (0.5, 0.5),
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
SCALINGS = ("auto", *_MEAN_AND_DEVIATION)
_TYPES: dict[str, Any] = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
_CHANNELS = (1, 3)
_BATCH = 16  # Larger batches are no quicker on a CPU, and need more memory.
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"


class OnnxModel:
    """A model with one input, which is a batch of pictures."""

    def __init__(self, path: str, layout: str, scaling: str, usual_shape: Shape, stored_shape: Shape = ()) -> None:
        """`usual_shape` is the pictures' H×W×C, for what the model leaves open.

        A flat input gives only its length. `stored_shape`, that of the pictures before any step, may explain it.
        """
        for kind, value, choices in (("layout", layout, LAYOUTS), ("scaling", scaling, SCALINGS)):
            if value not in choices:
                raise AugscopeError(f'"{value}" is not a {kind}. {suggestion(value, choices)}')
        self.name = Path(path).name
        self._session = _load(model_file(path))
        inputs = self._session.get_inputs()
        takes = f"{self.name} takes {', '.join(f'{each.name} {each.shape}' for each in inputs) or 'no input'}."
        if len(inputs) != 1 or len(inputs[0].shape) not in (2, 3, 4):
            raise AugscopeError(f"{takes} It must take one batch of pictures.")
        self._input = inputs[0]
        if self._input.type not in _TYPES:
            raise AugscopeError(f"{self.name} takes a {self._input.type}. Export it with an input of floats or uint8.")
        self._type = _TYPES[self._input.type]

        # An open side is a name, None or -1. Here it is 0.
        self._fixed_batch, *sides = (side if isinstance(side, int) and side > 0 else 0 for side in self._input.shape)
        self._batch = self._fixed_batch or _BATCH
        self.layout = _layout_of(sides) if layout == "auto" else layout
        shape = _picture_shape(sides, self.layout, usual_shape, stored_shape)
        if shape is None and len(sides) == 1:
            raise AugscopeError(
                f"{takes} That is the length of neither a square picture nor one of {usual_shape[0]}×{usual_shape[1]}. "
                "End the pipeline with a resize to the size that the model was trained on."
            )
        if shape is None:
            raise AugscopeError(f"{takes} It must take a batch of pictures with 1 or 3 channels; check its layout.")
        limits.PIXELS.check(max(self._batch, _BATCH) * shape[0] * shape[1], f"A batch for {self.name}")
        self.shape: Shape = shape
        """H×W×C of the pictures that it takes."""

        self.takes_whole_numbers = np.issubdtype(self._type, np.integer)
        # Whole numbers cannot hold a picture under any other scaling.
        self.scaling = "0..255" if self.takes_whole_numbers else "0..1" if scaling == "auto" else scaling
        if self.scaling not in self.possible_scalings():
            raise AugscopeError(
                f"The {self.scaling} scaling is for three channels, and {self.name} takes one. Choose another."
            )

    def possible_scalings(self) -> list[str]:
        if self.takes_whole_numbers:
            return ["0..255"]
        return [name for name, (mean, _) in _MEAN_AND_DEVIATION.items() if np.size(mean) in (1, self.shape[2])]

    def scaled(self, scaling: str) -> "OnnxModel":
        """The same model under one of its `possible_scalings`, without loading it again."""
        other = copy(self)
        other.scaling = scaling
        return other

    def outputs(self, images: Array) -> list[Array]:
        """Each of the model's outputs, with a row for each of `images`, which are N×H×W×C in 0..1."""
        try:
            batches = [self._run(images[at : at + self._batch]) for at in range(0, len(images), self._batch)]
        except AugscopeError:
            if self._fixed_batch or self._batch == 1:
                raise
            # A traced model can declare an open batch, and still have the example's size of 1 built in.
            self._batch = 1
            return self.outputs(images)
        if any(len({part.shape[1:] for part in parts}) > 1 for parts in zip(*batches, strict=True)):
            raise AugscopeError(f"The outputs of {self.name} change size from picture to picture, as a detector's do.")
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]

    def _run(self, images: Array) -> list[Array]:
        batch = self._as_input(images)
        if len(batch) < self._fixed_batch:
            batch = np.resize(batch, (self._fixed_batch, *batch.shape[1:]))
        try:
            outputs = [_as_array(output) for output in self._session.run(None, {self._input.name: batch})]
        except Exception as error:
            raise AugscopeError(
                f"{self.name} does not run on a batch of shape {batch.shape} ({_brief(error)}). Check its layout."
            ) from None
        if len(batch) == 1:  # A model that squeezes its output loses the batch's side too.
            outputs = [output if output.shape[:1] == (1,) else output[None] for output in outputs]
        if outputs[0].shape[:1] != batch.shape[:1]:
            raise AugscopeError(
                f"{self.name} gives shape {outputs[0].shape} for {len(batch)} pictures, not a row each."
            )
        return [output[: len(images)] for output in outputs if output.shape[:1] == batch.shape[:1]]

    def _as_input(self, images: Array) -> Array:
        mean, deviation = (np.asarray(value, np.float32) for value in _MEAN_AND_DEVIATION[self.scaling])
        batch = (images - mean) / deviation
        if self.takes_whole_numbers:
            batch = np.rint(batch).clip(0, 255)  # Otherwise a value above white wraps round to black.
        if self.layout == "nchw":
            batch = batch.transpose(0, 3, 1, 2)
        if len(self._input.shape) == 2:
            batch = batch.reshape(len(batch), -1)
        elif len(self._input.shape) == 3:
            batch = batch.reshape(len(batch), *self.shape[:2])
        return np.ascontiguousarray(batch, self._type)


def _load(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
    try:
        import onnxruntime
    except ImportError:
        raise missing_extra("Loading a model", "onnx") from None
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise AugscopeError(f"{path} {problem}. Give the path of an .onnx file.")
    if path.stat().st_size > (most := limits.MODEL_BYTES.value):
        raise AugscopeError(f"{path.name} has over {most:,} bytes. Export it with its weights in a second file.")
    data = path.read_bytes()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Weights in a second file are otherwise looked for in the working folder.
    options.add_session_config_entry(_WEIGHTS_FOLDER, str(path.absolute().parent))
    # Between batches its threads would spin, and take the processor from the pipeline.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    try:
        # Its fallback would only try the CPU again, and print a banner into our output.
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"], enable_fallback=0)
        ends = [*session.get_inputs(), *session.get_outputs()]
        _ = [(end.name, end.shape) for end in ends]  # Damaged names are found only when they are read.
    except Exception as error:
        raise AugscopeError(
            f"{path.name} is not an ONNX model, or its weights are not beside it ({_brief(error)})."
        ) from None
    return session


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".")


def _layout_of(sides: list[int]) -> str:
    if len(sides) == 1:
        return "flat"
    last_is_a_width = sides[-1] not in (0, *_CHANNELS)
    return "nchw" if len(sides) == 3 and (sides[0] in _CHANNELS or last_is_a_width) else "nhwc"


def _picture_shape(sides: list[int], layout: str, usual: Shape, stored: Shape) -> Shape | None:
    """H×W×C for an input with these sides after the batch's, or None if it is no picture."""
    if len(sides) == 1:
        return _flat_shape(sides[0], usual, stored) if sides[0] else usual
    if layout == "flat":
        return None
    if len(sides) == 2:  # Keras often leaves out the channel of grey pictures.
        if sides[1] in _CHANNELS:  # One picture, with no batch.
            return None
        sides = [*sides, 1]
    elif layout == "nchw":
        sides = [*sides[1:], sides[0]]
    shape = tuple(side or default for side, default in zip(sides, usual, strict=True))
    return shape if shape[2] in _CHANNELS else None


def _flat_shape(length: int, usual: Shape, stored: Shape) -> Shape | None:
    squares = [(math.isqrt(length // channels),) * 2 for channels in _CHANNELS]
    for size in (usual[:2], stored[:2], *squares):
        for channels in _CHANNELS:
            if size and math.prod(size) * channels == length:
                return (*size, channels)
    return None


def _as_array(output: Any) -> Array:
    """scikit-learn's ZipMap gives a dict for each picture, from its classes to their probabilities."""
    if isinstance(output, list) and output and isinstance(output[0], dict):
        return np.array([list(row.values()) for row in output], np.float32)
    return np.asarray(output)
