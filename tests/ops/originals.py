"""The ops and samplers of torchvision, timm, OpenCV and Ultralytics. It runs in the judges' environment.

Pictures come and go as H×W×C arrays.
"""

import random

import cv2
import numpy as np
import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

torch.set_num_threads(1)


def _tensor(image):
    return torch.from_numpy(np.ascontiguousarray(image.transpose(2, 0, 1)))


def _array(tensor):
    return tensor.numpy().transpose(1, 2, 0)


def functional(image, *calls):
    """Each call is the name of one of torchvision's functions, and its arguments."""
    tensor = _tensor(image)
    for name, given in calls:
        given = {key: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for key, v in given.items()}
        if "interpolation" in given:
            given["interpolation"] = InterpolationMode(given["interpolation"])
        tensor = getattr(v2.functional, name)(tensor, **given)
    return _array(tensor)


def mixed(name, first, second, parameters):
    batch = torch.stack([_tensor(first), _tensor(second)])
    whole = {"labels": None, "batch_size": 2, **parameters}
    return _array(getattr(v2, name)(num_classes=2).transform(batch, whole)[0])


def policy_results(name, image, levels, method):
    """For each of the policy's ops, its result at each of these levels, in either direction."""
    policy, tensor, results = getattr(v2, name)(), _tensor(image), []
    for op, (table, is_signed) in policy._AUGMENTATION_SPACE.items():
        amounts = table(31, *image.shape[:2])
        amounts = [0.0] if amounts is None else [float(amounts[level]) for level in levels]
        as_bytes = op in ("Posterize", "Equalize")  # On floats, it rounds them to other levels than a file has.
        given = (tensor * 255).round().byte() if as_bytes else tensor
        for amount in (sign * amount for amount in amounts for sign in (-1, 1)[not is_signed :]):
            result = policy._apply_image_or_video_transform(given, op, amount, InterpolationMode(method), policy._fill)
            results.append((op, _array(result / 255 if as_bytes else result)))
    return results


def timm_results(image, config):
    from timm.data.auto_augment import rand_augment_transform

    random.seed(0)
    ops = rand_augment_transform(config, {"img_mean": (124, 116, 104), "interpolation": Image.BILINEAR}).ops
    return [(op.name, np.array(op(Image.fromarray(image)))) for op in ops for _ in range(12)]


def timm_draws(config, count):
    """The name of every op that ran, with its amount."""
    from timm.data.auto_augment import rand_augment_transform

    random.seed(0)
    np.random.seed(0)
    policy, drawn = rand_augment_transform(config, {}), []
    for op in policy.ops:
        op.aug_fn = lambda image, amount=0, name=op.name, **_: drawn.append((name, amount))
    for _ in range(count):
        policy(None)
    return drawn


def policy_draws(name, count):
    torch.manual_seed(0)
    policy, drawn = getattr(v2, name)(), []
    policy._apply_image_or_video_transform = lambda image, op, amount, **_: drawn.append((op, amount)) or image
    for _ in range(count):
        policy(torch.zeros(3, 100, 100))
    return drawn


def parameters(name, arguments, size, boxes, keys, count):
    """A row for each draw, with the numbers of these parameters. One that a draw lacks is NaN."""
    torch.manual_seed(0)
    transform, given = getattr(v2, name)(**arguments), [tv_tensors.Image(torch.zeros(3, *size))]
    if boxes is not None:
        given.append(tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=size))
    drawn = (transform.make_params(given) for _ in range(count))
    return np.array([np.hstack([one.get(key, np.nan) for key in keys]) for one in drawn], float)


def opencv_hsv(image, hue, saturation, value):
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + 360 * hue) % 360
    hsv[..., 1:] = np.minimum(hsv[..., 1:] * [saturation, value], 1)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


def ultralytics_hsv(image, gains):
    """Returns the result, and the three draws in -1..1 that made it."""
    from ultralytics.data.augment import RandomHSV

    np.random.seed(4)
    draws = np.random.uniform(-1, 1, 3)
    np.random.seed(4)
    return RandomHSV(*gains)({"img": np.ascontiguousarray(image[..., ::-1])})["img"][..., ::-1], draws


def opencv_clahe(image, clip_limit, tiles):
    equalizer = cv2.createCLAHE(clip_limit, (tiles, tiles))
    if image.shape[2] == 1:
        return equalizer.apply(image)[..., None]
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
    lab[..., 0] = equalizer.apply(np.ascontiguousarray(lab[..., 0]))
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def opencv_line_blur(image, side, start, end):
    kernel = cv2.line(np.zeros((side, side), np.float32), start, end, 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum(), borderType=cv2.BORDER_REPLICATE)


def ultralytics_draws(folder, count):
    """With its default settings: for each draw, the boxes' heights and widths in pixels, and the share of grey."""
    from ultralytics.cfg import get_cfg
    from ultralytics.data.dataset import YOLODataset

    random.seed(0)
    np.random.seed(0)
    data = {"names": dict(enumerate("abc")), "channels": 3}
    dataset, draws = YOLODataset(f"{folder}/images/train", data=data, augment=True, hyp=get_cfg()), []
    for number in range(len(dataset)):  # Partners come from those that it has loaded.
        dataset.load_image(number)
    for number in range(count):
        item = dataset[number % len(dataset)]
        red, green, blue = item["img"].numpy()[:, ::4, ::4]
        draws.append((item["bboxes"].numpy()[:, :1:-1] * 640, np.mean((red == green) & (green == blue))))
    return draws
