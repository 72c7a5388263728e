"""Puts a caller's values into a URL's path, so that none can lead to another route."""

from urllib.parse import quote


def segment(value: str | int) -> str:
    if value in ("", ".", ".."):
        raise ValueError(f"{value!r} cannot be a part of a path")
    return quote(str(value), safe="")


def segments(path: str) -> str:
    return "/".join(map(segment, path.removesuffix("/").split("/")))
