"""Defines the pieces from which `schema.py` says how a value is stored as JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Codec:
    """None is stored as null by every codec."""

    to_json: Callable[[Any], Any]
    from_json: Callable[[Any], Any]

    def encode(self, value: Any) -> Any:
        return None if value is None else self.to_json(value)

    def decode(self, stored: Any) -> Any:
        return None if stored is None else self.from_json(stored)


PLAIN = Codec(lambda value: value, lambda stored: stored)
TUPLE = Codec(list, tuple)
ARRAY = Codec(lambda array: array.tolist(), lambda stored: np.array(stored, float))


def list_of(item: Codec) -> Codec:
    return Codec(lambda values: [*map(item.encode, values)], lambda stored: [*map(item.decode, stored)])


def dict_of(item: Codec, key_type: Callable[[str], Any] = str) -> Codec:
    return Codec(
        lambda values: {str(key): item.encode(value) for key, value in values.items()},
        lambda stored: {key_type(key): item.decode(value) for key, value in stored.items()},
    )


def record(make: Callable[..., Any], **attributes: str | tuple[str, Codec]) -> Codec:
    """Each keyword is an attribute, and its value is the stored key, with a codec unless it is plain.

    A key that is absent leaves its attribute at the default, so a new attribute needs no migration.
    """
    parts = [(name, *((each, PLAIN) if isinstance(each, str) else each)) for name, each in attributes.items()]
    return Codec(
        lambda value: {key: codec.encode(getattr(value, name)) for name, key, codec in parts},
        lambda stored: make(**{name: codec.decode(stored[key]) for name, key, codec in parts if key in stored}),
    )
