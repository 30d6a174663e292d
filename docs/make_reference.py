"""Writes docs/ops.md and its pictures from the ops' declarations."""

from pathlib import Path
from typing import Any

from PIL import Image

from augment import Pipeline, open_dataset
from augment.core.codecs import to_pillow
from augment.core.pixels import visible
from augment.ops import OPS
from augment.pipeline.config import format_config
from augment.pipeline.reference import describe_ops
from augment.pipeline.steps import rescaling_step

FOLDER = Path(__file__).parent
_INTRODUCTION = """# Op reference

`make screenshots` generates this page from the declarations. Each picture shows a photo, then three draws of
the example. [Pipelines](pipelines.md) says how values are written. An op's related names are what other
libraries call it, or something close to it. A config does not take them, but its error then names the op.

These ops have a jump, so a rounding difference in their input can change a pixel visibly: {discontinuous}.
They equal the generated code on identical input.
"""


def _takes(parameter: dict[str, Any]) -> str:
    if parameter["type"] == "name":
        return ", ".join(parameter["names"])
    if parameter["type"] == "flag":
        return "true or false"
    kind = {"pair": "`[low, high]`", "vector": "a number, or one for each channel"}.get(parameter["type"])
    kind = kind or ("whole number" if parameter["whole"] else "number") + (" or range" if parameter["drawn"] else "")
    kind += ", or a colour" * parameter["colour"]
    low, high = parameter["limits"]
    return kind if high >= 1e6 else f"{kind}, {low:g} to {high:g}"


def _section(op: dict[str, Any]) -> str:
    example = format_config({"steps": [op["example"]]}).partition("\n")[2]
    aliases = f" Related names: {', '.join(f'`{name}`' for name in op['aliases'])}." if op["aliases"] else ""
    lines = [f"### `{op['name']}`\n", op["summary"] + aliases, f"\n![{op['title']}](images/ops/{op['name']}.jpg)\n"]
    lines.append("```yaml\n" + "".join(line[2:] for line in example.splitlines(keepends=True)) + "```\n")
    if op["parameters"]:
        lines += ["| Parameter | Takes | Default | Meaning |", "| --- | --- | --- | --- |"]
        for name, parameter in op["parameters"].items():
            default = "required" if parameter["default"] is None else f"`{str(parameter['default']).lower()}`"
            lines.append(f"| `{name}` | {_takes(parameter)} | {default} | {parameter['help']} |")
        lines.append("")
    return "\n".join(lines)


def reference() -> str:
    parts = [_INTRODUCTION.format(discontinuous=", ".join(f"`{name}`" for name, op in OPS.items() if op.discontinuous))]
    for family in dict.fromkeys(op["family"] for op in describe_ops()):
        parts += [f"## {family}\n", *(_section(op) for op in describe_ops() if op["family"] == family)]
    return "\n".join(parts)


def main() -> None:
    (FOLDER / "ops.md").write_text(reference(), "utf-8")
    (FOLDER / "images/ops").mkdir(parents=True, exist_ok=True)
    sample = (photos := open_dataset("sample:photos"))[1]
    for op in describe_ops():
        pipeline, strip = (
            Pipeline.from_config({"steps": [op["example"]]}).bind(photos),
            Image.new("RGB", (640, 104), "white"),
        )
        for place, image in enumerate([sample.image, *(pipeline(sample, copy).image for copy in range(3))]):
            picture = to_pillow(visible(image, stretch=rescaling_step(pipeline.steps) is not None))
            picture.thumbnail((156, 104))
            strip.paste(picture, (160 * place, 0))
        strip.save(FOLDER / f"images/ops/{op['name']}.jpg", quality=85)


if __name__ == "__main__":
    main()
