"""Reward functions for TRL's GRPOTrainer and RLOOTrainer."""

from __future__ import annotations

import asyncio
import functools
import itertools
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from rewardline.client import Rewardline
from rewardline.errors import RewardlineError
from rewardline.held_scorer import HeldScorer, hold
from rewardline.peers import Peers, process_count
from rewardline.rewards import OnError, check_on_error, figures_of, rewards_of
from rewardline.trainer_rows import Row, column, column_names, regroup, with_prefill
from rewardline.wire import Result, Scorer


class RewardFunction:
    def __init__(
        self,
        scorer: Scorer,
        *,
        reference: str | None = None,
        metadata: str | Sequence[str] | None = None,
        tools: str | None = None,
        prefill: str = "",
        on_error: OnError = "fail",
        params: Mapping[str, Any] | None = None,
        name: str | None = None,
        client: Rewardline | None = None,
    ) -> None:
        """Makes an entry for a trainer's `reward_funcs`. Nothing is sent until its first call.

        Args:
            scorer: Any scorer. It is held to the version and fingerprint that it has at the first call.
            reference: The column that a verifier checks against.
            metadata: The columns that a switch, a `field` scorer or a formula reads.
            tools: The column of tool definitions.
            prefill: What the policy's chat template writes at the start of an answer, such as "<think>".
            on_error: For a completion with no score: "fail" raises, a number is its reward, and "skip" gives None.
            params: Values for formulas. The trainer's step is added as `step`.
            name: What the trainer's logs call this reward. By default it comes from the scorer.
            client: By default one for REWARDLINE_URL and REWARDLINE_API_KEY.
        """
        check_on_error(on_error, ("fail", "skip"))
        if client is not None and not isinstance(client, Rewardline):
            raise TypeError("client must be a Rewardline, for async_reward_func too.")
        self.__name__ = name or _name_of(scorer)
        self._scorer = scorer
        self._reference = reference
        self._metadata = column_names(metadata)
        self._tools = tools
        self._prefill = prefill
        self._on_error = on_error
        self._params = dict(params or {})
        self._client = client or Rewardline()
        self._held: HeldScorer | None = None
        self._peers: Peers | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_peers": None}

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        rows = self._rows({**columns, "prompts": prompts}, completions)
        held, peers = self.prepare()
        slices = peers.gather(rows)
        start = sum(map(len, slices[: peers.rank]))
        own = range(start, start + len(rows))
        results = self._score(list(itertools.chain(*slices)), own, columns)[own.start : own.stop]
        rewards = rewards_of(results, self._on_error)
        self._log(results, held.outline.components(), columns)
        return rewards

    def prepare(self) -> tuple[HeldScorer, Peers]:
        """Looks the scorer up and, if it needs whole groups, meets the other processes. Both happen once."""
        if self._held is None:
            self._held = self._client.run(hold(self._scorer))
        if self._peers is None and self._held.needs_whole_groups and process_count() > 1:
            self._peers = Peers(connect=True)
        return self._held, self._peers or Peers(connect=False)

    def _rows(self, columns: Mapping[str, Any], completions: Sequence[Any]) -> list[Row]:
        count = len(completions)

        def values(name: str | None) -> Sequence[Any]:
            return [None] * count if name is None else column(columns, name, count)

        token_ids = values(None if columns.get("completion_ids") is None else "completion_ids")
        token_counts = [None if ids is None else len(ids) for ids in token_ids]
        named = {name: values(name) for name in self._metadata}
        metadata = [{name: cells[index] for name, cells in named.items()} for index in range(count)]
        written = [with_prefill(completion, self._prefill) for completion in completions]
        fields = values("prompts"), written, token_counts, values(self._reference), values(self._tools), metadata
        return [Row(*row) for row in zip(*fields)]

    def _score(self, rows: list[Row], own: range, columns: Mapping[str, Any]) -> list[Result]:
        """A result for every row. Each group is scored once, by the process that has its first row."""
        held, peers = self.prepare()
        step = getattr(columns.get("trainer_state"), "global_step", None)
        params = self._params if step is None else {**self._params, "step": step}
        outcome: list[Result] | RewardlineError
        try:
            groups = regroup(rows, held.needs_whole_groups, _group_size(columns))
            outcome = self._client.run(held.score([group for first, group in groups if first in own], params))
        except RewardlineError as error:
            # The other processes are waiting for this one, so they are sent its failure.
            outcome = error
        results: list[Result] = []
        for gathered in peers.gather(outcome):
            if isinstance(gathered, RewardlineError):
                raise gathered
            results += gathered
        return results

    def _log(self, results: Sequence[Result], components: Sequence[str], columns: Mapping[str, Any]) -> None:
        log_metric, log_extra = columns.get("log_metric"), columns.get("log_extra")
        if log_metric and results:
            figures = [figures_of(result, components) for result in results]
            for key in figures[0]:
                total = sum(row[key] for row in figures)
                # TRL averages over processes, which turns this multiple into the whole batch's count.
                value = total * process_count() if key in ("substituted", "truncated") else total / len(figures)
                log_metric(f"rewards/{self.__name__}/{key}", value)
        if log_extra:
            errors = [result["error"]["code"] if result["error"] else "" for result in results]
            log_extra(f"{self.__name__}/error", errors)
            for name in components:
                values = [result.get("components", {}).get(name) for result in results]
                log_extra(f"{self.__name__}/components/{name}", values)


reward_func = RewardFunction


def async_reward_func(
    scorer: Scorer,
    *,
    reference: str | None = None,
    metadata: str | Sequence[str] | None = None,
    tools: str | None = None,
    prefill: str = "",
    on_error: OnError = "fail",
    params: Mapping[str, Any] | None = None,
    name: str | None = None,
    client: Rewardline | None = None,
) -> Callable[..., Coroutine[Any, Any, list[float | None]]]:
    """`reward_func` as a coroutine function, which TRL runs side by side with its other async ones."""
    function = RewardFunction(
        scorer,
        reference=reference,
        metadata=metadata,
        tools=tools,
        prefill=prefill,
        on_error=on_error,
        params=params,
        name=name,
        client=client,
    )
    return _awaitable(function)


class _Awaitable(functools.partial[Any]):
    """`inspect` sees through a partial to its `async def`. Unlike a closure, it can say how it is pickled."""

    __name__: str
    function: RewardFunction

    def __reduce__(self) -> tuple[Any, ...]:
        return _awaitable, (self.function,)


def _awaitable(function: RewardFunction) -> _Awaitable:
    async def call(prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        if process_count() > 1:
            # Before the first await, every process is still running its reward functions in the same order.
            function.prepare()
        # Gathering across processes blocks, so the work stays off the event loop.
        return await asyncio.to_thread(function, prompts, completions, **columns)

    awaitable = _Awaitable(call)
    awaitable.function = function
    awaitable.__name__ = call.__name__ = function.__name__
    return awaitable


def _name_of(scorer: Scorer) -> str:
    if not isinstance(scorer, str):
        scorer = str(scorer.get("preset") or scorer.get("model") or scorer.get("type"))
    return scorer.rstrip("/").rpartition("/")[2]


def _group_size(columns: Mapping[str, Any]) -> int | None:
    """TRL does not pass it, but its logging hook is a method of the trainer, which knows."""
    trainer = getattr(columns.get("log_metric"), "__self__", None)
    is_training = getattr(getattr(trainer, "model", None), "training", True)
    return getattr(trainer, "num_generations" if is_training else "num_generations_eval", None)
