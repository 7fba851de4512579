"""The calls about scores and saved scorers. They do no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

from rewardline.advantages import retake_gdpo, retake_within_group
from rewardline.calls import Call, Request, get, post, segment
from rewardline.errors import RewardlineError
from rewardline.parts import Parts
from rewardline.resends import merged, narrowed, rows_to_resend
from rewardline.wire import Advantage, CountCached, Group, GroupResults, SavedScorer, Scorer, ScoreResponse, Usage


def save_scorer(name: str, scorer: Scorer) -> Call[SavedScorer]:
    return post("/v1/scorers", name=name, scorer=scorer)


def get_scorer(name: str) -> Call[SavedScorer]:
    return get(f"/v1/scorers/{segment(name)}")


def score(
    scorer: Scorer,
    groups: Sequence[Group],
    advantage: Advantage | None = None,
    params: Mapping[str, Any] | None = None,
    expect_fingerprint: str | None = None,
    count_cached: CountCached | None = None,
) -> Call[ScoreResponse]:
    groups = list(groups)
    fields = {"scorer": scorer, "advantage": advantage, "params": params, "count_cached": count_cached}
    scored: dict[int, GroupResults] = {}
    resent_rows: dict[int, list[int]] = {}
    answers: list[ScoreResponse] = []

    def send(parts: Parts, some: list[list[int]], indices: Sequence[int]) -> Call[RewardlineError | None]:
        """`indices` gives each group of `parts` its place in the call. Returns any refusal for want of credit."""
        # The first answer's fingerprint stops a scorer that changes meanwhile from scoring the rest.
        fingerprint = answers[0]["scorer"]["fingerprint"] if answers else expect_fingerprint
        requests = [
            Request("POST", "/v1/score", parts.body(part, fingerprint), [indices[at] for at in part], is_charged=True)
            for part in some
        ]
        received = yield requests
        for request, answer in zip(requests, received):
            if not isinstance(answer, RewardlineError):
                keep(request.group_indices, answer)
        return next((answer for answer in received if isinstance(answer, RewardlineError)), None)

    def keep(indices: Sequence[int], answer: ScoreResponse) -> None:
        _check_answer(answer, [len(resent_rows.get(index) or groups[index]["completions"]) for index in indices])
        answers.append(answer)
        for index, group in zip(indices, answer["groups"]):
            if index in scored:
                scored[index] = merged(scored[index], group, resent_rows[index])
                retake_within_group(scored[index], advantage)
            else:
                scored[index] = group

    parts, every = Parts(fields, groups), range(len(groups))
    first, *later = parts.split(every) or [[]]
    if refusal := (yield from send(parts, [first], every)):
        raise refusal
    refusal = yield from send(parts, later, every)
    if not refusal:
        settings = answers[0]["scorer"]
        resent_rows = {index: rows for index in every if (rows := rows_to_resend(scored[index], settings))}
        resent = Parts(fields, [narrowed(groups[index], rows) for index, rows in resent_rows.items()])
        # A refusal here is let pass: every group has its paid answer, in which a null stands with its reason.
        yield from send(resent, resent.split(range(len(resent_rows))), list(resent_rows))

    results = list(scored.values())
    if len(answers) > 1:
        retake_gdpo(results, advantage)
    usage = cast(Usage, summed([answer["usage"] for answer in answers]))
    if refusal:
        refusal.partial = {"groups": [scored.get(index) for index in every], "usage": usage}
        raise refusal
    return {**answers[0], "groups": results, "usage": usage}


def summed(counts: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {name: sum(each[name] for each in counts) for name in counts[0]}


def _check_answer(answer: Any, sizes: list[int]) -> None:
    """Results are matched to completions by position, so one that is missing would shift the rewards of the rest."""
    try:
        fits = [len(group["results"]) for group in answer["groups"]] == sizes and "fingerprint" in answer["scorer"]
    except (KeyError, TypeError):
        fits = False
    if not fits:
        raise RewardlineError("unexpected_answer", "The answer lacks a result for each completion. Check the URL.")
