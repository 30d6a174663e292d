"""Reading YAML in bounded time and memory. Aliases let a short file stand for a vast one."""

from typing import Any

import yaml

from augment.core import limits


class BoundedLoader(yaml.SafeLoader):
    def __init__(self, text: str, name: str) -> None:
        super().__init__(text)
        self._what, self._depth, self._values = name, 0, 0
        self._sizes: dict[yaml.Node | None, tuple[int, int]] = {}
        """How many values each finished node holds, and how deep they lie in it."""
        self._deepest = 0

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):  # As for an escape that is no character.
            raise yaml.MarkedYAMLError(problem="this text cannot be read", problem_mark=self.get_mark()) from None

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):
            node = super().compose_node(parent, index)
            if node not in self._sizes:
                raise yaml.MarkedYAMLError(problem="an alias lies inside its own anchor", problem_mark=event.start_mark)
            self._count(*self._sizes[node])
            return node
        values, deepest, self._deepest = self._values, self._deepest, 0
        self._count(1, 1)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        self._sizes[node] = self._values - values, self._deepest - self._depth
        self._deepest = max(deepest, self._deepest)
        return node

    def _count(self, values: int, depth: int) -> None:
        self._values, self._deepest = self._values + values, max(self._deepest, self._depth + depth)
        limits.YAML_VALUES.check(self._values, self._what)
        limits.YAML_DEPTH.check(self._deepest, self._what)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):  # As for the date 2024-13-45.
            raise yaml.MarkedYAMLError(problem="this value cannot be read", problem_mark=node.start_mark) from None
