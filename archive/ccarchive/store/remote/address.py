"""The address of a remote: a path, or anything else that git understands."""

from __future__ import annotations

import os
import re


def is_path(url: str) -> bool:
    return not re.match(r"[\w+.-]+://|[^/\\:]{2,}:", url)


def located(typed: str) -> str:
    """An address that means the same from any folder."""
    url = typed.strip()
    if is_path(url):
        return os.path.abspath(os.path.expanduser(url))
    return url


def shown(text: str) -> str:
    """Without a password or token. An ssh user is no secret."""
    return re.sub(r"(https?://)[^/\s]*@|(://)[^/\s:]*:[^/\s]*@", r"\1\2", text)
