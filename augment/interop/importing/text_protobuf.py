"""A protocol buffer's text, read without its definition."""

from typing import Any

from google.protobuf import text_format

from augment.core import limits
from augment.core.errors import AugscopeError

Message = list[tuple[str, Any]]
"""Its fields in the order written. A repeated one stands several times."""
_CLOSING = {"{": "}", "<": ">"}


def parse_message(text: str, name: str) -> Message:
    tokens: Any = text_format.Tokenizer(text.splitlines())
    try:
        return _fields(tokens, None, name, 0)
    except text_format.ParseError as error:
        line = f", line {error.GetLine()}" if error.GetLine() else ""
        raise AugscopeError(f"{name}{line}: a name, a value or a brace is missing. Mend the config there.") from None


def _fields(tokens: Any, closing: str | None, name: str, depth: int) -> Message:
    limits.YAML_DEPTH.check(depth, name)
    fields: Message = []
    while not (tokens.TryConsume(closing) if closing else tokens.AtEnd()):
        key = _extension(tokens) if tokens.TryConsume("[") else tokens.ConsumeIdentifier()
        tokens.TryConsume(":")
        if tokens.TryConsume("["):
            while not tokens.TryConsume("]"):
                fields.append((key, _value(tokens, name, depth)))
                tokens.TryConsume(",")
        else:
            fields.append((key, _value(tokens, name, depth)))
        _ = tokens.TryConsume(",") or tokens.TryConsume(";")
    return fields


def _extension(tokens: Any) -> str:
    key = str(tokens.ConsumeIdentifier())
    while tokens.TryConsume("."):
        key += "." + tokens.ConsumeIdentifier()
    tokens.Consume("]")
    return key


def _value(tokens: Any, name: str, depth: int) -> Any:
    if (token := tokens.token) in _CLOSING:
        tokens.NextToken()
        return _fields(tokens, _CLOSING[token], name, depth + 1)
    if token[:1] in ('"', "'"):
        while tokens.token[:1] in ('"', "'"):  # Not decoded: a Windows path is full of false escapes.
            tokens.NextToken()
        return token[1:-1]
    if token[:1].isalpha():
        word = tokens.ConsumeIdentifier()
        return {"true": True, "false": False}.get(word.lower(), word)
    number = tokens.ConsumeFloat()
    return int(number) if number.is_integer() else number
