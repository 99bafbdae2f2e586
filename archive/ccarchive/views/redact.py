"""Masking secrets in whatever a view is about to show. Call it before any text is cut."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from ccarchive.diff.lost import Lost
from ccarchive.secrets import detector, redaction

Value = TypeVar("Value")
_DEEPEST = 100  # a tool's input may be nested deeper than Python can follow
# These fields hold ccarchive's own words, which views rely on, even if one is also a password.
_OWN_FIELDS = {"kind", "role", "route", "speaker"}


def redacted(value: Value) -> tuple[Value, int]:
    """A copy with every secret masked wherever it occurs, and the number of distinct secrets.

    `value` is a text, or dataclasses, tuples, lists, sets and dictionaries that hold texts.
    """
    texts: dict[str, None] = {}

    def collect(text: str) -> str:
        texts[text] = None
        return text

    _Walk(collect).copy(value)
    changed, secrets = redaction.redact(texts)
    return _Walk(lambda text: changed.get(text, text)).copy(value), len(secrets)


class _Walk:
    """Applies `change` to each text. What is shared stays shared; what is unchanged, the same."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self.change = change
        self.copies: dict[int, Any] = {}

    def copy(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, str):
            return self.change(value)
        if value is None or isinstance(value, int | float):
            return value
        if depth > _DEEPEST:
            return redaction.MASK
        if id(value) not in self.copies:
            self.copies[id(value)] = _with_true_spans(value, self._parts(value, depth + 1))
        return self.copies[id(value)]

    def _parts(self, value: Any, depth: int) -> Any:
        if isinstance(value, dict):
            for key, item in value.items():
                if setting := detector.as_setting(key, item):
                    self.change(setting)
            return {self.copy(key, depth): self.copy(item, depth) for key, item in value.items()}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in dataclasses.fields(value) if field.init]
            if fields := self._changed_fields(value, names, depth):
                return dataclasses.replace(value, **fields)
        elif hasattr(value, "_fields"):
            if fields := self._changed_fields(value, value._fields, depth):
                return value._replace(**fields)
        elif isinstance(value, list | tuple | set | frozenset):
            return type(value)(self.copy(item, depth) for item in value)
        return value

    def _changed_fields(self, value: object, names: list[str], depth: int) -> dict[str, object]:
        changed = {}
        for name in names:
            old = getattr(value, name)
            if name not in _OWN_FIELDS and (new := self.copy(old, depth)) is not old:
                changed[name] = new
        return changed


def _with_true_spans(old: object, new: object) -> object:
    """A mask moves the clauses of a lost decision, so the whole of it is then marked."""
    if isinstance(old, Lost) and isinstance(new, Lost) and new.said.text != old.said.text:
        return new._replace(missing=[(0, len(new.said.text))])
    return new
