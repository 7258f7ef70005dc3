"""A list that stays smaller than the text that it was read from."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Packed(Sequence[Item]):
    """Holds all but its latest items compressed, since a log can have millions of rows.

    Only the last item can be changed. Any other is a copy once it has been packed.
    """

    def __init__(self, items: Iterable[Item] = (), batch: int = 256) -> None:
        self._batch = batch
        self._packed: list[bytes] = []
        self._latest: list[Item] = []
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        if len(self._latest) == self._batch:
            self._packed.append(zlib.compress(pickle.dumps(self._latest), 1))
            self._latest = []
        self._latest.append(item)

    @property
    def last(self) -> Item:
        return self._latest[-1]

    @last.setter
    def last(self, item: Item) -> None:
        self._latest[-1] = item

    def copy(self) -> "Packed[Item]":
        copy = Packed(self._latest, self._batch)
        copy._packed = list(self._packed)
        return copy

    def __len__(self) -> int:
        return len(self._packed) * self._batch + len(self._latest)

    def __bool__(self) -> bool:
        return bool(self._latest)

    def __iter__(self) -> Iterator[Item]:
        for number in range(len(self._packed) + 1):
            yield from self._unpack(number)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        number, position = divmod(range(len(self))[index], self._batch)
        return self._unpack(number)[position]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def _unpack(self, number: int) -> list[Item]:
        if number == len(self._packed):
            return self._latest
        items: list[Item] = pickle.loads(zlib.decompress(self._packed[number]))
        return items
