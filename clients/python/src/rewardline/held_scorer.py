"""A scorer as a training run uses it: looked up once, and then held to that version and fingerprint."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rewardline import scoring
from rewardline.calls import Call
from rewardline.errors import OverLimitError
from rewardline.wire import Group, Result, Scorer

SAVED_VERSION = re.compile(r"[A-Za-z][\w.-]*@\d+")
READERS_OF_PROMPTS = ("model", "judge", "rubric")


class Outline(NamedTuple):
    """A scorer's type, with a recipe's components or a switch's cases."""

    type: str
    parts: dict[str, Outline]
    switch_on: str

    def components(self) -> list[str]:
        """Every name that a result's `components` can have."""
        if self.type == "switch":
            return sorted({name for case in self.parts.values() for name in case.components()})
        return sorted(self.parts)

    def reader_of_prompt(self, group: Group) -> str | None:
        """The type of a part that would read this group's prompt, if one would."""
        if self.type in READERS_OF_PROMPTS:
            return self.type
        parts = list(self.parts.values())
        if self.type == "switch":
            case: Any = group
            for key in self.switch_on.split("."):
                case = case.get(key) if isinstance(case, Mapping) else None
            if isinstance(case, str):
                parts = [self.parts[case]] if case in self.parts else []
        return next(filter(None, (part.reader_of_prompt(group) for part in parts)), None)


class HeldScorer(NamedTuple):
    scorer: Scorer
    fingerprint: str
    needs_whole_groups: bool
    outline: Outline

    def score(self, groups: Sequence[Group], params: Mapping[str, Any] | None) -> Call[list[Result]]:
        """A result for each completion. What no request can hold fails alone, so that `on_error` covers it."""
        if not groups:
            return []
        try:
            response = yield from scoring.score(self.scorer, groups, None, params, self.fingerprint)
        except OverLimitError as error:
            halves = self._halves(groups)
            if not halves:
                message = error.message.partition(": ")[2]
                failed: Result = {
                    "score": None,
                    "error": {"code": error.code, "message": message, "fault": "completion"},
                }
                return [failed] * len(groups[0]["completions"])
            return (yield from self.score(halves[0], params)) + (yield from self.score(halves[1], params))
        return [result for group in response["groups"] for result in group["results"]]

    def _halves(self, groups: Sequence[Group]) -> list[Sequence[Group]]:
        if len(groups) > 1:
            return [groups[: len(groups) // 2], groups[len(groups) // 2 :]]
        completions = groups[0]["completions"]
        if self.needs_whole_groups or len(completions) == 1:
            return []
        middle = len(completions) // 2
        return [[{**groups[0], "completions": half}] for half in (completions[:middle], completions[middle:])]


def hold(scorer: Scorer) -> Call[HeldScorer]:
    """A request with no groups checks the scorer, loads its models and returns its settings."""
    settings = (yield from scoring.score(scorer, []))["scorer"]
    return HeldScorer(
        scorer=settings["name"] if SAVED_VERSION.fullmatch(settings["name"]) else scorer,
        fingerprint=settings["fingerprint"],
        needs_whole_groups=settings.get("needs_whole_groups", False),
        outline=(yield from _outline(scorer, settings)),
    )


def _outline(given: Scorer | None, settings: Mapping[str, Any]) -> Call[Outline]:
    """Settings list every part, even a preset's, but only a definition says what type a saved scorer has."""
    if SAVED_VERSION.fullmatch(settings["name"]):
        given = (yield from scoring.get_scorer(settings["name"]))["scorer"]
    if not isinstance(given, Mapping):
        given = {"type": "model" if "digest" in settings else "recipe" if "parts" in settings else settings["name"]}
    definitions = given.get("components") or given.get("cases") or {}
    parts = {}
    for name, part in settings.get("parts", {}).items():
        parts[name] = yield from _outline(definitions.get(name), part)
    return Outline(given["type"], parts, given.get("on", ""))
