import { expect, test } from "vitest";
import { errorResponse } from "../../edge/http/error-response.ts";
import { rewardOf } from "../../edge/trainers/reward.ts";
import { failedResult, ResultError } from "../../shared/errors.ts";

test.for([
  ["verifier_failed", 503, "1"],
  ["input_too_long", 422, null],
  ["invalid_reference", 422, null],
] as const)("%s is answered with %d, unless on_error gives a number", ([code, status, retryAfter]) => {
  const result = failedResult(new ResultError(code, "It failed."));
  let response: Response | undefined;
  try {
    rewardOf(result, "fail", "response");
  } catch (error) {
    response = errorResponse(error, "req_1");
  }
  expect([response?.status, response?.headers.get("retry-after")]).toEqual([status, retryAfter]);
  expect(rewardOf(result, "-2", "response")).toBe(-2);
});
