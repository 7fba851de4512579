import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Group } from "../../../../shared/schemas/group.ts";
import type { ScoreRequest, ScoreResponse } from "../../../../shared/schemas/score.ts";
import { formatSeconds } from "../../../../shared/views/format.ts";
import { useAction } from "../../api/hooks.ts";
import { post } from "../../api/request.ts";
import { Button } from "../../components/button.tsx";
import { Checkbox, Form, TextField } from "../../components/fields.tsx";
import { Card, Page } from "../../components/layout.tsx";
import { AdvantageField, ScorerField } from "../../components/pickers.tsx";
import { Badge, ErrorNotice } from "../../components/states.tsx";
import { Folded } from "../../components/text.tsx";
import { Completions } from "../../components/trajectory.tsx";
import { useStore } from "../../store.ts";
import { draft, edit, editAsJson, groupOf, requestOf } from "./draft.ts";
import { type Draft, EXAMPLES } from "./examples.ts";

interface Outcome {
  from: Draft;
  request: ScoreRequest;
  response: ScoreResponse;
  seconds: number;
}

function GroupFields({ prompt, completions, reference, isReferenceJson }: Draft): VNode {
  return (
    <>
      <div class="columns">
        <TextField label="Prompt" rows={3} value={prompt} onChange={(prompt) => edit({ prompt })} />
        <TextField
          label="Reference"
          rows={2}
          isCode
          placeholder="What a verifier checks against"
          value={reference}
          onChange={(reference) => edit({ reference })}
          hint={
            <Checkbox label="It is JSON" checked={isReferenceJson} onChange={(is) => edit({ isReferenceJson: is })} />
          }
        />
      </div>
      <div class="columns">
        {completions.map((text, index) => (
          <div class="removable">
            <TextField
              label={`Completion ${index + 1}`}
              rows={4}
              value={text}
              onChange={(value) => edit({ completions: completions.with(index, value) })}
            />
            {completions.length > 1 && (
              <Button
                kind="quiet"
                icon="close"
                label={`Remove completion ${index + 1}`}
                onClick={() => edit({ completions: completions.toSpliced(index, 1) })}
              />
            )}
          </div>
        ))}
      </div>
    </>
  );
}

/** It shows the texts that were sent, and so stays true while the fields are edited. */
function Results({ outcome, isStale }: { outcome: Outcome; isStale: boolean }): VNode {
  const { request, response, seconds } = outcome;
  const { scorer, usage, groups } = response;
  const tokens = usage.input_tokens > 0 && `${formatCount(usage.input_tokens)} tokens`;
  const facts = [scorer.name, tokens, `cost ${formatUnits(usage.cost_micros)}`, formatSeconds(seconds)];
  return (
    <Card
      title="Results"
      description={facts.filter(Boolean).join(" · ")}
      actions={isStale && <Badge tone="warn">edited since</Badge>}
    >
      <Completions group={request.groups[0] as Group} results={groups[0]?.results} scorer={scorer} />
      {groups[0]?.all_equal && groups[0].results.some(({ score }) => score !== null) && (
        <p class="note">The rewards are all equal, so this group would teach a policy nothing.</p>
      )}
      <div>
        <Folded label="Request to POST /v1/score" value={request} />
        <Folded label="Response" value={response} />
      </div>
    </Card>
  );
}

export function PlaygroundPage(): VNode {
  const current = useStore(draft);
  const [outcome, setOutcome] = useState<Outcome>();
  const running = useRef<AbortController>(undefined);
  const results = useRef<HTMLDivElement>(null);
  useEffect(() => () => running.current?.abort(), []);
  useEffect(() => void results.current?.scrollIntoView({ block: "nearest" }), [outcome]);

  const score = useAction(async () => {
    const from = draft.value;
    const request = requestOf(from);
    running.current = new AbortController();
    const startedAt = performance.now();
    const response = await post<ScoreResponse>("/v1/score", request, running.current.signal);
    setOutcome({ from, request, response, seconds: (performance.now() - startedAt) / 1000 });
  });
  const isJson = current.json !== undefined;
  const switchForm = useAction(() => (isJson ? edit({ json: undefined }) : editAsJson(groupOf(current))));

  const examples = (
    <select
      aria-label="Examples"
      value=""
      onChange={({ currentTarget: { value } }) => value && draft.set({ ...EXAMPLES[value as keyof typeof EXAMPLES] })}
    >
      <option value="">Examples</option>
      {Object.keys(EXAMPLES).map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  const beside = (
    <>
      {score.isBusy && <Button onClick={() => running.current?.abort()}>Stop</Button>}
      {!isJson && (
        <Button icon="plus" onClick={() => edit({ completions: [...current.completions, ""] })}>
          Add a completion
        </Button>
      )}
      <Button kind="quiet" onClick={() => switchForm.run()}>
        {isJson ? "Back to the text fields" : "Edit as JSON"}
      </Button>
    </>
  );
  return (
    <Page title="Playground" description="Score completions of one prompt, side by side." actions={examples}>
      <Card>
        <Form action={score} submit="Score" beside={beside}>
          <div class="columns leading">
            <ScorerField value={current.scorer} onChange={(scorer) => edit({ scorer })} />
            <AdvantageField value={current.advantage} onChange={(advantage) => edit({ advantage })} />
          </div>
          {current.json === undefined ? (
            <GroupFields {...current} />
          ) : (
            <TextField
              label="Group"
              hint="As the API takes it, with messages, tools and metadata."
              {...{ rows: 14, isCode: true, value: current.json }}
              onChange={(json) => edit({ json })}
            />
          )}
          <ErrorNotice error={switchForm.error} />
        </Form>
      </Card>
      {outcome && (
        <div ref={results} aria-live="polite">
          <Results outcome={outcome} isStale={outcome.from !== current} />
        </div>
      )}
    </Page>
  );
}
