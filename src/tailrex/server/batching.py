"""One thread runs the model, and the requests that arrive while it is busy share its next call."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

MOST_REQUESTS = 32
"""In one call, which bounds its memory."""

Result = TypeVar("Result")
Score = Callable[[Sequence[Any], Any], Sequence[Result]]
"""From several inputs and an option to a result for each input."""


class Batcher:
    """No request waits for company: a lone one is answered at once."""

    def __init__(self) -> None:
        self.calls = self.answered = 0
        self._thread = ThreadPoolExecutor(1, "tailrex-model")
        self._ready: SimpleQueue[tuple[Score, Hashable, Any, Future]] = SimpleQueue()

    async def alone(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

    async def together(self, score: Score[Result], given: Any, option: Hashable) -> Result:
        """Inputs share a call if their `score` and `option` are the same."""
        future: Future[Result] = Future()
        self._ready.put((score, option, given, future))
        self._thread.submit(self._drain)
        return await asyncio.wrap_future(future)

    def _drain(self) -> None:
        groups: dict[tuple[Score, Hashable], dict[Future, Any]] = {}
        for _ in range(min(self._ready.qsize(), MOST_REQUESTS)):
            score, option, given, future = self._ready.get()
            if future.set_running_or_notify_cancel():
                groups.setdefault((score, option), {})[future] = given
        for (score, option), inputs in groups.items():
            self._answer(score, option, inputs)

    def _answer(self, score: Score, option: Hashable, inputs: dict[Future, Any]) -> None:
        self.calls += 1
        try:
            results = dict(zip(inputs, score(list(inputs.values()), option), strict=True))
        except Exception as error:
            for future, given in inputs.items():
                if len(inputs) == 1:
                    future.set_exception(error)
                else:  # only the input at fault may fail
                    self._answer(score, option, {future: given})
        else:
            self.answered += len(results)
            for future, result in results.items():
                future.set_result(result)
