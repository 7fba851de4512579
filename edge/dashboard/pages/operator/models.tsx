import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatCount } from "../../../../shared/limits.ts";
import type { Download, ModelList } from "../../../../shared/schemas/models.ts";
import { NONE } from "../../../../shared/views/format.ts";
import { useAction, useApi } from "../../api/hooks.ts";
import { post } from "../../api/request.ts";
import { Opener } from "../../components/dialog.tsx";
import { Form, TextField } from "../../components/fields.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { formatSize } from "../../components/size.ts";
import { Empty, Loaded, Progress, Status } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { navigate } from "../../router.tsx";
import { OfferDialog } from "../billing/prices.tsx";

const COLUMNS: Column<ModelList["models"][number]>[] = [
  { header: "Name", kind: "text", cell: ({ name }) => name },
  {
    header: "Architecture",
    kind: "name",
    isMinor: true,
    cell: ({ architecture }) => architecture,
  },
  {
    header: "Revision",
    isMinor: true,
    cell: ({ revision }) => (revision ? <code title={revision}>{revision.slice(0, 7)}</code> : NONE),
  },
  { header: "Most tokens", kind: "number", isMinor: true, cell: ({ max_tokens }) => formatCount(max_tokens) },
  { header: "Memory", cell: ({ loaded }) => <Status status={loaded ? "loaded" : "not_loaded"} /> },
  { header: "Pulled", isMinor: true, cell: ({ pulled_at }) => <Time at={pulled_at} /> },
  {
    header: "Actions",
    kind: "actions",
    cell: ({ name }) => (
      <Opener label="Offer">
        {(close) => <OfferDialog model={name} onChange={() => navigate("/prices")} onClose={close} />}
      </Opener>
    ),
  },
];

function Downloading({ model, received_bytes, total_bytes }: Download): VNode {
  return (
    <Card title={`Downloading ${model}`} description={`${formatSize(received_bytes)} of ${formatSize(total_bytes)}`}>
      <Progress label={model} value={received_bytes} max={total_bytes} />
    </Card>
  );
}

export function ModelsPage(): VNode {
  const [model, setModel] = useState("");
  const pull = useAction(() => post("/v1/models/pull", { model: model.trim() }).then(() => setModel("")));
  const list = useApi<ModelList>("/v1/models", { pollWhile: ({ downloads }) => pull.isBusy || downloads.length > 0 });
  useEffect(list.reload, [pull.isBusy]);
  const empty = (
    <Empty title="No models yet" icon="models">
      A model is listed once it has been pulled, or the operator has scored with it.
    </Empty>
  );
  return (
    <Page title="Models" description="Those that the platform has read, each pinned to a revision.">
      <Card>
        <Form action={pull} submit="Pull">
          <TextField
            label="Model"
            placeholder="Skywork/Skywork-Reward-V2-Qwen3-0.6B"
            hint="A Hugging Face name, a folder on the worker, or s3://BUCKET/PREFIX. Pulling a model again moves it to its latest revision."
            {...{ value: model, onChange: setModel, required: true, isCode: true }}
          />
        </Form>
      </Card>
      {list.data?.downloads.map(Downloading)}
      <Card>
        <Loaded of={list}>
          {({ models }) => (
            <Table label="Models" columns={COLUMNS} rows={models} keyOf={({ name }) => name} empty={empty} />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
