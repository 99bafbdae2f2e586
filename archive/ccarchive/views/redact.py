"""Masking secrets in what is exported. detect-secrets finds them, and nothing is sent anywhere."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.base import RegexBasedDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.plugins.keyword import KeywordDetector

from ccarchive.diff.lost import Lost

Value = TypeVar("Value")
MASK = "[REDACTED]"
_SHORTEST = 6
_WINDOW = 2000  # some of the detector's patterns are slow on long lines
_SKIPPED_DETECTORS = ("Public IP (ipv4)", "Private Key")
# What the detector lacks: the body of a private key, newer tokens, and shell assignments.
_FURTHER = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,20000}?-----END [A-Z ]*-----|[\s\w+/=\\→]*)",
    r"\b(?:sk-ant-|sk-proj-|github_pat_|AIza|hf_)[\w-]{20,}",
    r"(?i)\b(?:bearer|authorization: (?:basic|token)) +([\w.~+/=-]{16,})",
    r"\b[A-Z0-9_]{0,40}(?:SECRET|TOKEN|PASSWORD|PASSWD"
    r"|_KEY)[A-Z0-9_]{0,40} ?[=:] ?['\"]?([^\s'\"$<({\[]{8,})",
)


def redacted(value: Value) -> tuple[Value, int]:
    """A copy with every secret masked wherever it occurs, and the number of distinct secrets."""
    texts: set[str] = set()
    _mapped(value, lambda text: texts.add(text) or text, {})  # type: ignore[func-returns-value]
    found = {s for text in texts for s in _secrets(text) if len(s) >= _SHORTEST}
    secrets = [s for s in found if not any(s != other and s in other for other in found)]
    if not found:
        return value, 0
    pattern = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))))
    return _mapped(value, lambda text: pattern.sub(MASK, text), {}), len(secrets)


def _secrets(text: str) -> Iterator[str]:
    for pattern in _FURTHER:
        yield from (match[match.lastindex or 0] for match in re.finditer(pattern, text, re.A))
    for line in set(text.split("\n")):
        for start in range(0, len(line) - _SHORTEST, _WINDOW // 2):
            yield from _in_line(line[start : start + _WINDOW])


def _in_line(line: str) -> Iterator[str]:
    for pattern in _patterns():
        for match in pattern.finditer(line):
            # A group is the secret in some patterns, and only its prefix in others.
            groups = [group for group in match.groups() if group and len(group) >= _SHORTEST]
            rest = re.match(r"[\w./+=-]*", line[match.end() :], re.A)
            yield (
                max(groups, key=len)
                if groups
                else match[0].strip(" \"'") + (rest[0] if rest else "")
            )
    if '"' in line or "'" in line:
        keywords, entropy = _contextual()
        yield from keywords.analyze_string(line)
        for quoted in entropy.analyze_string(line):
            if entropy.calculate_shannon_entropy(quoted) > entropy.entropy_limit:
                yield quoted


@cache
def _patterns() -> list[re.Pattern[str]]:
    classes: dict[str, Any] = get_mapping_from_secret_type_to_class()
    return [
        # Japanese and Chinese put no space before a key, so their letters must end a word.
        re.compile(pattern.pattern, pattern.flags & ~re.UNICODE | re.ASCII)
        for name, detector in classes.items()
        if issubclass(detector, RegexBasedDetector) and name not in _SKIPPED_DETECTORS
        for pattern in detector().denylist
    ]


@cache
def _contextual() -> tuple[KeywordDetector, Base64HighEntropyString]:
    return KeywordDetector(), Base64HighEntropyString()


def _mapped(value: Any, change: Any, done: dict[int, Any]) -> Any:
    """`value` with `change` applied to every string in it. Shared records stay shared."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _mapped(item, change, done) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if id(value) not in done:
            fields = {
                f.name: _mapped(getattr(value, f.name), change, done)
                for f in dataclasses.fields(value)
            }
            done[id(value)] = dataclasses.replace(value, **fields)
        return done[id(value)]
    if not isinstance(value, list | tuple | set):
        return value
    parts = [_mapped(item, change, done) for item in value]
    result: Any = getattr(value, "_make", type(value))(parts)
    if isinstance(value, Lost) and result.said.text != value.said.text:
        return result._replace(missing=[(0, len(result.said.text))])
    return result
