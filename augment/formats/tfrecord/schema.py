"""A reading of a record: which feature plays which part, and how it is stored."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

BoxLayout = Literal["yxyx", "xyxy", "xywh", "cxcywh"]
OBJECT_PREFIX = "image/object/"
"""Where the Object Detection API keeps each box's values."""
OBJECT_MASKS_KEY = "image/object/mask"
OWN_PREFIX, OWN_OBJECT_PREFIX, LAYER_PREFIX = "augscope/", "augscope/object/", "augscope/layer/"
"""Where an export keeps what the API has no key for. These are read wherever they occur, so no schema names them."""
INDEX_KEY, COPY_KEY, LABEL_VECTOR_KEY = "augscope/index", "augscope/copy", "augscope/label_vector"
ORIGINAL_KEY, PARTNERS_KEY = "augscope/original", "augscope/partners"
POLYGONS_KEY, ORIENTED_BOXES_KEY = "augscope/object/polygons", "augscope/object/oriented_box"
FLIP_PAIRS_KEY = "augscope/flip_pairs"
PointOrder = Literal["xy", "yx", "xyv", "yxv"]
"""The numbers of one point. "v" is its visibility."""
_ID_KEY = re.compile(r"(^|[/_ ])(?i:ids?|uu?id)$|[a-z]I[dD]$")


def is_id(key: str) -> bool:
    return _ID_KEY.search(key) is not None


@dataclass(frozen=True)
class Pixels:
    """A feature that holds a picture or a mask."""

    key: str
    storage: Literal["encoded", "raw", "list", "tensor"] = "encoded"
    dtype: str = "uint8"
    format: str | None = None
    """Of the encoded images seen, such as "jpeg"."""
    wrapping: Literal["base64", "base64url"] | None = None
    shape_key: str | None = None
    size_keys: tuple[str, str] | None = None
    channels_key: str | None = None
    shape: tuple[int, int, int] | None = None
    """H, W and C where no key gives them. A mask with neither has its picture's size."""
    guessed: bool = False
    """The shape was inferred, so a record of another length is inferred again."""
    channels_first: bool = False
    range: tuple[float, float] | None = None
    """The stored values that stand for black and white, unless they are 0..1 or a byte's."""
    bands: tuple[str, ...] = ()
    """Where each channel is a feature of its own, their keys. `key` is the first."""
    one_file_each: bool = False
    """The feature is a list of masks, and each of its files is a channel."""
    holds_ids: bool = False
    """Its floats are class ids, which must not blend."""

    @property
    def keys(self) -> tuple[str, ...]:
        return self.bands or (self.key,)

    @cached_property
    def side_keys(self) -> list[tuple[str, int]]:
        """Those that give one side of H×W×C, each with its axis."""
        return [(key, axis) for axis, key in enumerate((*(self.size_keys or (None, None)), self.channels_key)) if key]

    def band(self, key: str) -> "Pixels":
        """One of `bands`, as a picture with one channel."""
        shape = self.shape and (self.shape[0], self.shape[1], 1)
        return replace(self, key=key, bands=(), shape=shape)

    def describe(self) -> str:
        how = {
            "encoded": self.format.upper() if self.format else "image files",
            "raw": f"raw {self.dtype}",
            "list": "a list of floats" if self.dtype == "float32" else "a list of integers",
            "tensor": f"a serialised {self.dtype} tensor",
        }[self.storage]
        details = [
            "one for each band" if self.bands else "",
            "×".join(map(str, self.shape or ())),
            "channels first" if self.channels_first else "",
            f"values {self.range[0]:g}..{self.range[1]:g}" if self.range else "",
            "in base64" if self.wrapping else "",
        ]
        return ", ".join([how, *filter(None, details)])


@dataclass(frozen=True)
class Boxes:
    keys: tuple[str, ...]
    """One key with four numbers a box, or four keys, in the order of `layout`."""
    layout: BoxLayout = "yxyx"
    in_pixels: bool = False


@dataclass(frozen=True)
class Landmarks:
    """Keypoints under other keys than the Object Detection API's."""

    keys: tuple[str, ...]
    """One key with the numbers of each point in turn, or one or more groups with a key for each letter of `order`."""
    order: PointOrder = "xy"
    in_pixels: bool = False
    per_box: bool = False


@dataclass(frozen=True)
class LabelVector:
    """A feature with several labels or targets for one record."""

    key: str
    storage: str = "list"
    """With a value for each class or target, "list" or the dtype of raw bytes. "ids" lists the classes present."""
    size: int = 0
    """For "ids", the number of classes known."""


@dataclass(frozen=True)
class Schema:
    image: Pixels | None = None
    mask: Pixels | None = None
    label: str | None = None
    one_hot: str | None = None
    """Set if the label is one-hot: "list", or the dtype of its raw bytes."""
    label_text: str | None = None
    name: str | None = None
    boxes: Boxes | None = None
    box_label: str | None = None
    box_text: str | None = None
    instance_masks: str | None = None
    keypoints: tuple[str, ...] = ()
    """The keys of y, x and, if stored, visibility."""
    per_box: tuple[str, ...] = ()
    """Further features with one value for each box."""
    other_pictures: tuple[str, ...] = ()
    """Those that do not lie on the image."""
    sequence: bool = False
    """The image is a feature list, with one frame a step."""
    layers: tuple[Pixels, ...] = ()
    """Further maps that lie on the image."""
    label_vector: LabelVector | None = None
    landmarks: Landmarks | None = None

    @cached_property
    def role_keys(self) -> frozenset[str]:
        """The features that a sample's own attributes stand for. The others are its fields.

        An id is a field even where it names the record, and so is a list of class ids, whose order a vector loses.
        """
        keys = {self.label, self.label_text, self.box_label, self.box_text, self.instance_masks, *self.keypoints}
        keys |= {*(self.boxes.keys if self.boxes else ()), *(self.landmarks.keys if self.landmarks else ())}
        if self.name and not is_id(self.name):
            keys.add(self.name)
        if self.label_vector and self.label_vector.storage != "ids":
            keys.add(self.label_vector.key)
        for pixels in filter(None, (self.image, self.mask)):
            keys |= {"image/format", *pixels.keys, pixels.shape_key, pixels.channels_key, *(pixels.size_keys or ())}
        return frozenset(filter(None, keys))

    @property
    def vector(self) -> LabelVector | None:
        """What gives a sample its label vector. A one-hot label does too, since a later record may have two ones."""
        return LabelVector(self.label, self.one_hot) if self.label and self.one_hot else self.label_vector

    def with_class_count(self, count: int) -> "Schema":
        """With room in a label vector made from class ids for at least this many classes."""
        vector = self.label_vector
        if vector is None or vector.storage != "ids" or count <= vector.size:
            return self
        return replace(self, label_vector=replace(vector, size=count))

    def with_boxes(self) -> "Schema":
        """With a place for boxes: its own, or else the Object Detection API's."""
        if self.boxes:
            return self
        return replace(self, boxes=API_BOXES, box_label=DETECTION_API.box_label, box_text=DETECTION_API.box_text)


API_IMAGE = Pixels("image/encoded", size_keys=("image/height", "image/width"))
API_MASK = Pixels("image/segmentation/class/encoded")
API_BOXES = Boxes(tuple(f"image/object/bbox/{side}" for side in ("ymin", "xmin", "ymax", "xmax")))
PICTURE_KEYPOINTS = Landmarks(("image/keypoint/y", "image/keypoint/x", "image/keypoint/visibility"), "yxv")
"""Keys of our own, since the API has only those for the keypoints of boxes."""
DETECTION_API = Schema(
    image=API_IMAGE,
    label="image/class/label",
    label_text="image/class/text",
    name="image/filename",
    boxes=API_BOXES,
    box_label="image/object/class/label",
    box_text="image/object/class/text",
    instance_masks=OBJECT_MASKS_KEY,
    keypoints=tuple(f"image/object/keypoint/{part}" for part in ("y", "x", "visibility")),
)
"""The keys of the TensorFlow Object Detection API, which an export gives to sources of other formats."""
