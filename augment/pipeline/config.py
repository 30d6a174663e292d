"""A pipeline's config as text: YAML or JSON in, YAML out."""

import json
import os
import re
from pathlib import Path
from typing import Any

import yaml

from augment.core import limits
from augment.core.bounded_yaml import BoundedLoader
from augment.core.errors import AugscopeError
from augment.core.text import decode_text
from augment.core.wording import suggestion
from augment.ops import OPS

_PRESET_FOLDER = Path(__file__).parent / "presets"
PRESETS = {path.stem: path for path in sorted(_PRESET_FOLDER.glob("*.yaml"))}


class _Loader(BoundedLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                # PyYAML would keep the last and say nothing.
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads 010 as 8, and 3:4 as 184."""
        if re.fullmatch(r"[-+]?\d+", node.value):
            return int(node.value)
        return str(node.value) if ":" in node.value else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)


def find_config(name: str) -> Path:
    """A file's path, or else a preset's."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path raises for an unknown user
    if path.is_file():
        limits.CONFIG_BYTES.check(path.stat().st_size, name)
        return path
    if name in PRESETS:
        return PRESETS[name]
    if name in OPS:
        raise AugscopeError(f'"{name}" is one op, not a pipeline. Give a config file with "steps: [{{op: {name}}}]".')
    raise AugscopeError(f'"{name}" is neither a config file nor a preset. {suggestion(name, PRESETS)}')


def parse_config(data: bytes, name: str) -> Any:
    limits.CONFIG_BYTES.check(len(data), name)
    text = decode_text(data, name).replace("\xa0", " ")  # Pasting from a web page brings no-break spaces.
    try:
        # JSON indented with tabs is not YAML.
        return _Loader(text.replace("\t", " ") if _is_json(text) else text, name).get_single_data()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Indent with spaces, not tabs" if "'\\t'" in str(error.problem) else "Mend the YAML or JSON there"
        raise AugscopeError(f"{name}{line}: {error.problem}. {remedy}.") from None
    except yaml.YAMLError:
        raise AugscopeError(
            f"{name} is not a pipeline config. Give a YAML or JSON file with a list of steps."
        ) from None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_step(self, entry: dict[str, Any]) -> yaml.MappingNode:
        one_line = "op" in entry and "branches" not in entry
        return self.represent_mapping("tag:yaml.org,2002:map", entry.items(), flow_style=one_line)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(dict, _Dumper.represent_step)


def format_config(config: dict[str, Any]) -> str:
    return str(yaml.dump(config, Dumper=_Dumper, width=200, allow_unicode=True, default_flow_style=None))
