"""Telling whose pipeline a file, a text or an object is, and reading it."""

import inspect
import io
import os
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from augment.core import limits
from augment.core.errors import AugscopeError, RemediableError, explain
from augment.core.remedies import LoadOps
from augment.core.text import decode_text
from augment.core.user_code import PythonFile, read_python, run_python
from augment.core.wording import suggestion
from augment.interop.importing import albumentations_reading as albumentations
from augment.interop.importing import keras, object_detection, timm, torchvision, ultralytics
from augment.interop.importing.calls import Call
from augment.interop.importing.python_text import CALLS_A_WHOLE, STARTS_WITH_A_TRANSFORM, Pasted, read_calls
from augment.interop.importing.text_protobuf import parse_message
from augment.interop.importing.translation import Imported
from augment.pipeline.config import find_config, parse_config
from augment.pipeline.pipeline import Pipeline
from augment.storage.zips import ZipArchive

_IN_CODE = re.compile(r"(.+\.py):([\w.]+)")
_PROTOBUF = re.compile(rf"\b({object_detection.BLOCK}|{object_detection.RESIZER})\s*+:?\s*+[{{<]")
_LOOKS_LIKE_YAML = re.compile(r"(?m)\A\s*+[{\[]\s*+[\"{]|^(imgsz|task|augmentations|__version__):")
_FENCE = re.compile(r"(?m)^```\w*+$")
_EXPONENT = re.compile(r"-?\d++(\.\d*+)?e[-+]?\d{1,3}")
_OUR_KEYS = ("steps", "step", "version", "eval_steps")
_ZIP, _KERAS_CONFIG = b"PK\x03\x04", "config.json"
_KINDS = "Albumentations, torchvision, Ultralytics, timm, the Object Detection API or Keras"


def import_pipeline(source: Any) -> Pipeline:
    """A `Pipeline` from another library's. It warns of each step that is not exact, and of what else may surprise.

    `source` is an object of Albumentations, torchvision or Keras, a saved file or its contents as a dict, or the text
    that printing a pipeline gives. Files of Ultralytics, timm and the Object Detection API are read too.
    """
    if isinstance(source, os.PathLike) or (isinstance(source, str) and not _is_text(source)):
        pipeline, report = read_named(os.fspath(source))
    else:
        pipeline, report = (
            read_text(source, "The text") if isinstance(source, str) else read_object(source, "The pipeline")
        )
    if report and (surprises := report.surprises()):
        warnings.warn("\n  ".join([f"Imported from {report.library}: {report.tally()}.", *surprises]), stacklevel=2)
    return pipeline


def _is_text(source: str) -> bool:
    return bool(re.search(r"\n|^\s*\{|^\s*[\w.]+\(.*\)\s*$|^\w+: |^yolo ", source)) and not os.path.isfile(source)  # noqa: PTH113


def read_named(name: str) -> Imported:
    """A preset, a file, or FILE.py:NAME, which is run. So `name` must come from the user's own command or program."""
    if found := _IN_CODE.fullmatch(name):
        return _read_from_code(read_python(found[1]), found[2])
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path raises for an unknown user
    return read_file(path if path.suffix == ".keras" and path.is_file() else find_config(name), name)


@cache
def _read_from_code(code: PythonFile, name: str) -> Imported:
    """It runs again only when its text has changed."""
    names, file = run_python(code), Path(code.path).name
    first, *attributes = name.split(".")
    if first not in names:
        held = [key for key, value in names.items() if _library_of(value)]
        raise AugscopeError(f'{file} defines no "{first}" at its top level. {suggestion(first, held)}')
    found = names[first]
    for attribute in attributes:
        found = found.get(attribute) if isinstance(found, Mapping) else getattr(found, attribute, None)
    return read_object(found, f"{file}:{name}")


def read_file(path: Path, name: str) -> Imported:
    """Nothing in it is run."""
    try:
        with path.open("rb") as file:
            return _read_stream(file, name)
    except OSError as error:
        raise AugscopeError(f"{explain(error)} Give a config file that you may read.") from None


def read_bytes(data: bytes, name: str) -> Imported:
    return _read_stream(io.BytesIO(data), name)


def _read_stream(file: BinaryIO, name: str) -> Imported:
    if file.read(len(_ZIP)) == _ZIP:
        return _read_archive(file, name)
    limits.CONFIG_BYTES.check(file.seek(0, os.SEEK_END), name)
    file.seek(0)
    return read_text(decode_text(file.read(), name), name)


def _read_archive(file: BinaryIO, name: str) -> Imported:
    try:
        data = ZipArchive(name, file).read(_KERAS_CONFIG, limits.CONFIG_BYTES.value + 1)
    except (KeyError, OSError, AugscopeError):
        raise AugscopeError(
            f"{name} is an archive, and no model that Keras saved. Give a pipeline's own file."
        ) from None
    if len(data) > limits.CONFIG_BYTES.value:
        raise AugscopeError(limits.CONFIG_BYTES.refusal(f"{name}'s {_KERAS_CONFIG} has too many bytes"))
    return read_text(decode_text(data, name), name)


def read_text(text: str, name: str) -> Imported:
    limits.CONFIG_BYTES.check(len(text), name)
    text = _FENCE.sub("", text.replace("\xa0", " "))  # Both come with what is copied from a web page.
    if not text.strip():
        raise AugscopeError(f"{name} is empty. Give a pipeline.")
    if (config := _our_own(text, name)) is not None:
        return Imported(Pipeline.from_config(config, name))
    if _PROTOBUF.search(text) and not _LOOKS_LIKE_YAML.search(text):
        return _naming(name, partial(object_detection.from_message, parse_message(text, name)))
    if "@augment.op" in text and not is_code(text):
        raise RemediableError(f"{name} holds ops of your own, and no pipeline.", LoadOps("To use them"))
    if settings := ultralytics.settings_in_a_command(text, name):
        return _naming(name, partial(ultralytics.from_arguments, settings))
    if name.endswith(".py") or is_code(text):
        pasted = read_calls(text, name)
        pipeline, report = _naming(name, partial(_from_calls, pasted))
        return Imported(pipeline, report and report._replace(notes=[*pasted.notes, *report.notes]))
    return _read_data(parse_config(text.encode(errors="replace"), name), name)


def _our_own(text: str, name: str) -> Any:
    """A config of Augscope's is one whatever its ids and comments look like."""
    with suppress(AugscopeError):
        data = parse_config(text.encode(errors="replace"), name) if "steps" in text else None
        return data if isinstance(data, dict) and "steps" in data else None
    return None


def is_code(text: str) -> bool:
    code = re.sub(r"#.*", "", text)
    return bool(CALLS_A_WHOLE.search(code) or STARTS_WITH_A_TRANSFORM.match(code)) and not _LOOKS_LIKE_YAML.search(text)


def holds_a_pipeline(text: str) -> bool:
    """For a file that may as well be a dataset's. Raises an error for YAML or JSON that cannot be read."""
    if _PROTOBUF.search(text) or is_code(text):
        return True
    data = parse_config(text.encode(errors="replace"), "The text")
    return bool(_reader_of(data)) or (isinstance(data, dict) and "steps" in data)


def _read_data(data: Any, name: str) -> Imported:
    if reader := _reader_of(data):
        return _naming(name, partial(reader, _with_exponents(data)))
    if isinstance(data, str) or (isinstance(data, dict) and data.keys().isdisjoint(_OUR_KEYS)):
        raise AugscopeError(
            f'{name} has no "steps", and is no pipeline of {_KINDS}. Give the file that sets the augmentation.'
        )
    return Imported(Pipeline.from_config(data, name))


def _with_exponents(data: Any) -> Any:
    """PyYAML reads 1e-3 as text."""
    if isinstance(data, dict):
        return {key: _with_exponents(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(_with_exponents, data))
    return float(data) if isinstance(data, str) and _EXPONENT.fullmatch(data) else data


def _reader_of(data: Any) -> Callable[[Any], Imported] | None:
    if isinstance(data, list):
        return keras.from_saved if data and isinstance(data[0], dict) and "class_name" in data[0] else None
    if not isinstance(data, dict) or "steps" in data:
        return None
    if "__version__" in data or albumentations.NAME in data or isinstance(data.get("transform"), dict):
        return albumentations.from_saved
    if "class_name" in data or isinstance(data.get("layers"), list):
        return keras.from_saved
    if "train" in data and "names" in data:  # A dataset's data.yaml, which may have settings too.
        return None
    counts = [len(data.keys() & library.TELLING_KEYS) for library in (ultralytics, timm)]
    return None if not any(counts) else timm.from_arguments if counts[1] > counts[0] else ultralytics.from_arguments


def _from_calls(pasted: Pasted) -> Imported:
    """Several libraries share names. It is the one that the code names, or else the one that knows the most of them."""
    if pasted.is_printed:
        return torchvision.from_calls(pasted.call, is_printed=True)
    call, calls = pasted.call, list(pasted.call.inner())
    owners = " ".join(pasted.origin_of(inner) for inner in calls)
    arguments = {key for inner in calls for key in inner.arguments}

    def score(table: Mapping[str, Any], owner: str, telling: Collection[str] = ()) -> tuple[bool, int]:
        return bool(re.search(owner, owners) or arguments.intersection(telling)), sum(c.name in table for c in calls)

    readers: list[tuple[tuple[bool, int], Callable[[Call], Imported]]] = [
        (score(torchvision.TRANSFORMS, r"torchvision|\bv2\b|\bnn\b"), torchvision.from_calls),
        (
            score(albumentations.known(), r"\b(A|alb\w*)\b", ("always_apply", "bbox_params")),
            albumentations.from_calls,
        ),
        (score(keras.LAYERS, r"keras|layers"), partial(keras.from_calls, is_code=True)),
    ]
    best, second, *_ = sorted(readers[: 2 if call.name == "Compose" else 3], key=lambda reader: reader[0], reverse=True)
    if best[0] == second[0]:
        pasted.notes.append("Its names are those of several libraries. If this is the wrong one, give its imports too.")
    return best[1](call)


def read_object(thing: Any, name: str) -> Imported:
    if isinstance(thing, Pipeline):
        return Imported(thing)
    if library := _library_of(thing):
        return _naming(name, partial(library.from_object, thing))
    if isinstance(thing, Mapping | list):
        return _read_data(dict(thing) if isinstance(thing, Mapping) else thing, name)
    hint = " Assign what it returns to a name, and give that." if inspect.isfunction(thing) else ""
    raise AugscopeError(
        f"{name} is a {type(thing).__name__}, and no pipeline of Albumentations, torchvision or Keras.{hint}"
    )


def _library_of(thing: Any) -> Any:
    libraries = {"albumentations": albumentations, "torchvision": torchvision, "keras": keras, "tf_keras": keras}
    is_a_list = isinstance(thing, list | tuple) or type(thing).__module__ == "torch.nn.modules.container"
    for member in thing if is_a_list else [thing]:
        for kind in type(member).__mro__:
            if (package := kind.__module__.partition(".")[0]) in libraries:
                return libraries[package]
    return None


def _naming(name: str, read: Callable[[], Imported]) -> Imported:
    try:
        return read()
    except AugscopeError as error:
        raise AugscopeError(f"{name}: {error}") from None
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError) as error:
        raise AugscopeError(
            f"{name}: one of its values cannot be read ({error}). Compare it with a saved one."
        ) from None
