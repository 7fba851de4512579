from __future__ import annotations

import pytest

from rewardline import evaluations
from samples import Call, Customer

# `a` is wrong in the third and the fourth row, and `b` in none.
LABELS, A = [False, False, True, False, True, True], [0.1, 0.2, 0.4, 0.6, 0.8, 0.9]
ROWS = [
    {"prompt": f"{row}", "completions": ["x"], "labels": [label], "a": [A[row]], "b": [int(label)]}
    for row, label in enumerate(LABELS)
]
FIELD_A, FIELD_B = ({"type": "field", "path": name} for name in "ab")
ASKED = {"compare": [FIELD_B], "completion_metadata": {"a": "a", "b": "b"}}


def test_an_evaluation_is_quoted_resumed_compared_read_and_saved(
    call: Call, customer: Customer, monkeypatch: pytest.MonkeyPatch
) -> None:
    customer(1000)
    monkeypatch.setattr(evaluations, "PAGE", 4)
    dataset = call("datasets.create", "labels")["id"]
    call("datasets.append", dataset, ROWS)
    task = {"type": "labels", "threshold": 0.5}
    quote = call("evaluations.estimate", dataset, FIELD_A, task, **ASKED)["cost_micros"]
    id = call("evaluations.create", dataset, FIELD_A, task, **ASKED, max_cost_micros=0)["id"]
    assert call("evaluations.wait", id)["status"] == "paused"
    call("evaluations.resume", id, max_cost_micros=1000)
    evaluation = call("evaluations.wait", id)
    assert evaluation["cost_micros"] == quote
    assert evaluation["metrics"]["auc"]["value"] == pytest.approx(8 / 9)
    assert evaluation["comparisons"][0]["difference"]["accuracy"]["value"] == pytest.approx(2 / 6)

    assert [row["row"] for row in call("evaluations.rows", id)] == list(range(6))
    assert [row["row"] for row in call("evaluations.rows", id, outcome="true_reject", scorer=1, start=1)] == [1, 3]
    assert len(call("evaluations.rows", id, limit=5)) == 5
    assert [line["results"][0]["score"] for line in call("evaluations.results", id, scorer=1)] == LABELS
    assert call("evaluations.save_calibration", id, "chance")["version"] == 1
    assert call("evaluations.list")["evaluations"][0]["headline"]["name"] == "auc"
    call("evaluations.delete", id)
    assert call("evaluations.list")["evaluations"] == []
