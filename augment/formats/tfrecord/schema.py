"""A reading of a record: which feature plays which part, and how it is stored."""

from dataclasses import dataclass
from typing import Literal

Layout = Literal["yxyx", "xyxy", "xywh", "cxcywh"]
INDEX_KEY, COPY_KEY = "augscope/index", "augscope/copy"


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

    def describe(self) -> str:
        how = {
            "encoded": self.format.upper() if self.format else "image files",
            "raw": f"raw {self.dtype}",
            "list": "a list of floats" if self.dtype == "float32" else "a list of integers",
            "tensor": f"a serialised {self.dtype} tensor",
        }[self.storage]
        details = [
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
    layout: Layout = "yxyx"
    in_pixels: bool = False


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
    sequence: bool = False
    """The image is a feature list, with one frame a step."""
    upright: bool = False
    """EXIF rotation is obeyed, as for loose files. In records it is not, as in TensorFlow."""


DETECTION_API = Schema(
    image=Pixels("image/encoded", size_keys=("image/height", "image/width")),
    label="image/class/label",
    label_text="image/class/text",
    name="image/filename",
    boxes=Boxes(tuple(f"image/object/bbox/{side}" for side in ("ymin", "xmin", "ymax", "xmax"))),
    box_label="image/object/class/label",
    box_text="image/object/class/text",
    instance_masks="image/object/mask",
    keypoints=tuple(f"image/object/keypoint/{part}" for part in ("y", "x", "visibility")),
)
"""The keys of the TensorFlow Object Detection API, which sources other than TFRecord are given."""
