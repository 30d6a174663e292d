"""What the first records of each split show of their features. TensorFlow must be told every type beforehand."""

from collections.abc import Sequence
from contextlib import suppress

from augment.core.codecs import palette_ids, read_header
from augment.core.errors import RecordError
from augment.formats.tfrecord.features.boxes import count_boxes, count_values
from augment.formats.tfrecord.features.labels import read_label_vector
from augment.formats.tfrecord.features.object_masks import MaskStorage, mask_storage
from augment.formats.tfrecord.features.pixels import stored_bytes
from augment.formats.tfrecord.features.points import read_flip_pairs
from augment.formats.tfrecord.parts import Shard
from augment.formats.tfrecord.sampling import further_examples
from augment.formats.tfrecord.schema import LABEL_VECTOR_KEY, ORIENTED_BOXES_KEY, Schema
from tfrecord_io import Example
from tfrecord_io.tensor import parse_tensor

_RECORDS_SEEN = 64
_DTYPES = {"bytes": "string", "float": "float32", "int64": "int64"}


class Seen:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.kinds: dict[str, str] = {}
        """TensorFlow's name for the type of each feature."""
        self.tensor_dtypes: dict[str, str] = {}
        self.most_values: dict[str, int] = {}
        """Counting those inside a serialised tensor."""
        self.values_per_box: dict[str, int] = {}
        self.palettes: dict[str, dict[int, int]] = {}
        self.deep_maps: set[str] = set()
        """The masks and layers that are PNG files of 16 bits."""
        self.vector_length = 0
        self.mask_storage: MaskStorage = "files"
        self.flip_pairs: tuple[tuple[int, int], ...] = ()
        self.has_upright_boxes_alone = False

    def add(self, example: Example) -> None:
        for key in example:
            values = example[key]
            if (kind := example.kind(key)) and key not in self.kinds:
                self.kinds[key] = _DTYPES[kind]
                if kind == "bytes" and len(values) and (tensor := parse_tensor(values[0])) is not None:
                    self.tensor_dtypes[key] = tensor.dtype.name
            self.most_values[key] = max(self.most_values.get(key, 0), count_values(values))
        for learn in (self._learn_maps, self._learn_objects):
            with suppress(RecordError):
                learn(example)
        if (vector := read_label_vector(example, self.schema)) is not None:
            self.vector_length = max(self.vector_length, len(vector))

    def _learn_maps(self, example: Example) -> None:
        for pixels in filter(None, (self.schema.mask, *self.schema.layers)):
            if pixels.storage == "encoded" and any(example.get(pixels.key, ())):
                data = stored_bytes(example, pixels)
                self.palettes.setdefault(pixels.key, {}).update(palette_ids(data))
                if read_header(data).mode.startswith("I;16"):
                    self.deep_maps.add(pixels.key)

    def _learn_objects(self, example: Example) -> None:
        self.flip_pairs = self.flip_pairs or read_flip_pairs(example)
        if count := count_boxes(example, self.schema.boxes):
            self.has_upright_boxes_alone |= ORIENTED_BOXES_KEY not in example
            for key in example:
                if (length := count_values(example[key])) and length % count == 0:
                    self.values_per_box.setdefault(key, length // count)
            if (key := self.schema.instance_masks or "") in example and len(example[key]):
                self.mask_storage = mask_storage(example[key], count)


def lacking_annotations(shards: Sequence[Shard], seen: Seen) -> list[str] | None:
    """The keys of a sample for which a split has nothing. None if it is annotated as the source is.

    The records that it reads are added to `seen`.
    """
    waiting = _annotation_keys(seen.schema)
    is_annotated = bool(waiting)
    for number, example in enumerate(further_examples(shards)):
        found = [role for role, keys in waiting.items() if any(_has(example, key) for key in keys)]
        if found or number < _RECORDS_SEEN:
            seen.add(example)
        waiting = {role: keys for role, keys in waiting.items() if role not in found}
        is_annotated |= LABEL_VECTOR_KEY in example
        if not waiting and number >= _RECORDS_SEEN:
            break
    # A sample has its boxes even if there are none.
    return [role for role in waiting if role != "boxes"] if waiting or not is_annotated else None


def _annotation_keys(schema: Schema) -> dict[str, list[str]]:
    landmarks, vector = schema.landmarks, schema.vector
    label = schema.label or schema.label_text
    keys = {
        "label": [label] if label else [],
        "label_vector": [vector.key] if vector else [],
        "boxes": [schema.boxes.keys[0]] if schema.boxes else [],
        "mask": [schema.mask.key] if schema.mask else [],
        "layers": [pixels.key for pixels in schema.layers],
        "keypoints": [landmarks.keys[0]] if landmarks and not landmarks.per_box else [],
    }
    return {role: own for role, own in keys.items() if own}


def _has(example: Example, key: str) -> bool:
    values = example.get(key)
    return values is not None and len(values) > 0 and (values.dtype != object or any(values))
