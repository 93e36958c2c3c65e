from collections.abc import Callable, Sequence
from typing import Any

class Runtime:
    def __init__(self, answer: Callable[[bytes], bytes]) -> None: ...
    def request(self, message: bytes, answer: Callable[[bytes], bytes]) -> bytes: ...
    def is_serving_this_thread(self) -> bool: ...
    def after_fork(self) -> bool: ...
    def shortcut(
        self,
        kernel: int,
        parameters: int,
        items: Sequence[tuple[dict[str, Any], str, object]],
        attributes: Sequence[tuple[object, str, object]],
        absent: object,
        captured: Sequence[object],
        declared: Sequence[tuple[Any, Any]] | None,
    ) -> Callable[[object, tuple[Any, ...]], Any]: ...

def main(arguments: list[str], python: str, worker: list[str]) -> int: ...
