"""The client of Rewardline's HTTP API, and reward functions for TRL and verl."""

from rewardline.client import AsyncRewardline, Rewardline
from rewardline.errors import RewardlineError, UnscoredError
from rewardline.evaluation_wire import Evaluation, EvaluationRow, Figure
from rewardline.job_wire import Batch, Dataset, DatasetRow, ResultLine
from rewardline.search_wire import PromptResult, Search, SearchEvent
from rewardline.trl import async_reward_func, reward_func
from rewardline.verl import async_compute_score, compute_score
from rewardline.wire import Advantage, Completion, Group, GroupResults, Message, Result, Scorer, ScoreResponse

__all__ = [
    "Advantage",
    "AsyncRewardline",
    "Batch",
    "Completion",
    "Dataset",
    "DatasetRow",
    "Evaluation",
    "EvaluationRow",
    "Figure",
    "Group",
    "GroupResults",
    "Message",
    "PromptResult",
    "Result",
    "ResultLine",
    "Rewardline",
    "RewardlineError",
    "ScoreResponse",
    "Scorer",
    "Search",
    "SearchEvent",
    "UnscoredError",
    "async_compute_score",
    "async_reward_func",
    "compute_score",
    "reward_func",
]
