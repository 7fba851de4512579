import type { VNode } from "preact";
import type { Batch, BatchRequest } from "../../../../shared/schemas/batches.ts";
import type { Advantage } from "../../../../shared/schemas/score.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { EstimatedForm } from "../../components/estimate.tsx";
import { TextField, useFields } from "../../components/fields.tsx";
import { Card, Page } from "../../components/layout.tsx";
import { AdvantageField, DatasetField, parseScorer, ScorerField } from "../../components/pickers.tsx";
import { navigate, type PageProps } from "../../router.tsx";

export function NewBatchPage({ query }: PageProps): VNode {
  const [values, bind] = useFields({
    dataset: query.get("dataset") ?? "",
    scorer: "",
    advantage: "",
    groupBy: "",
    cap: "",
  });
  const request = (): BatchRequest => ({
    dataset: values.dataset,
    scorer: parseScorer(values.scorer),
    advantage: (values.advantage || undefined) as Advantage | undefined,
    group_by: values.groupBy.trim() || undefined,
    max_cost_micros: parseAmount("Spending cap", values.cap),
  });
  return (
    <Page title="New batch" description="Score every row of a dataset." back={{ to: "/batches", label: "Batches" }}>
      <Card>
        <EstimatedForm<Batch>
          path="/v1/batches"
          request={request}
          name={JSON.stringify(values)}
          submit="Start batch"
          onStarted={({ id }) => navigate(`/batches/${id}`)}
        >
          <div class="columns">
            <DatasetField {...bind("dataset")} />
            <ScorerField {...bind("scorer")} />
          </div>
          <div class="columns">
            <AdvantageField {...bind("advantage")} />
            <TextField
              label="Group by"
              hint="A column. Without one, adjacent rows with the same prompt are a group."
              isCode
              {...bind("groupBy")}
            />
            <AmountField
              label="Spending cap"
              placeholder="None"
              hint="It pauses before it would cost more."
              {...bind("cap")}
            />
          </div>
        </EstimatedForm>
      </Card>
    </Page>
  );
}
