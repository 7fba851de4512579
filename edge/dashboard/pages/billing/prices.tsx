import type { VNode } from "preact";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Offer, PriceList, Prices } from "../../../../shared/schemas/prices.ts";
import { useApi } from "../../api/hooks.ts";
import { post, remove } from "../../api/request.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { ConfirmButton, FormDialog, Opener } from "../../components/dialog.tsx";
import { TextField, useFields } from "../../components/fields.tsx";
import { Card, Page } from "../../components/layout.tsx";
import { Empty, Loaded } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { useAccount } from "../../shell/account.ts";

type Item = keyof Prices;

const ITEMS: Record<Item, { label: string; about: string }> = {
  input_tokens: { label: "Tokens", about: "that a model computes" },
  cached_tokens: { label: "Cached tokens", about: "that a model finds in its cache" },
  checks: { label: "Checks", about: "one for each completion that a verifier scores" },
  sandbox_ms: { label: "Sandbox milliseconds", about: "the time that programs run" },
  endpoint_calls: { label: "Endpoint calls", about: "to a judge or a remote verifier" },
};
const NAMES = Object.keys(ITEMS) as Item[];

interface Changing {
  onChange: () => void;
  onClose: () => void;
}

function PricesDialog({ prices, onChange, onClose }: Changing & { prices: Prices }): VNode {
  const texts = Object.fromEntries(NAMES.map((item) => [item, formatUnits(prices[item])]));
  const [values, bind] = useFields(texts as Record<Item, string>);
  async function save(): Promise<void> {
    await post(
      "/v1/prices",
      Object.fromEntries(NAMES.map((item) => [item, parseAmount(ITEMS[item].label, values[item])])),
    );
    onChange();
  }
  return (
    <FormDialog title="Set prices" onSubmit={save} onClose={onClose}>
      <p class="muted">Each is for a million. A request pays the prices that held when it began.</p>
      <div class="columns small">
        {NAMES.map((item) => (
          <AmountField key={item} label={ITEMS[item].label} required {...bind(item)} />
        ))}
      </div>
    </FormDialog>
  );
}

export function OfferDialog({ model = "", onChange, onClose }: Changing & { model?: string }): VNode {
  const [values, bind] = useFields({ model, name: "", tokens: "", cached: "" });
  async function offer(): Promise<void> {
    await post("/v1/offers", {
      model: values.model.trim(),
      name: values.name.trim() || null,
      input_tokens: parseAmount("Tokens", values.tokens),
      cached_tokens: parseAmount("Cached tokens", values.cached),
    });
    onChange();
  }
  return (
    <FormDialog title="Put on offer" onSubmit={offer} onClose={onClose}>
      <TextField label="Model" hint="One that is new is fetched and loaded first." required isCode {...bind("model")} />
      <TextField
        label="Sold as"
        hint="Such as acme/helpful. A folder needs one. It replaces an offer of the same name."
        isCode
        {...bind("name")}
      />
      <div class="columns small">
        <AmountField label="Tokens" placeholder="The general price" hint="For a million." {...bind("tokens")} />
        <AmountField label="Cached tokens" placeholder="The general price" hint="For a million." {...bind("cached")} />
      </div>
    </FormDialog>
  );
}

function Offers({ offers, onChange }: { offers: Offer[]; onChange: () => void }): VNode {
  const { isOperator } = useAccount();
  const withdraw = ({ name }: Offer): VNode => (
    <ConfirmButton
      label="Withdraw"
      title="Withdraw the model"
      onConfirm={() => remove(`/v1/offers/${encodeURIComponent(name)}`).then(onChange)}
    >
      Accounts can no longer score with {name}.
    </ConfirmButton>
  );
  const columns: Column<Offer>[] = [
    { header: "Name", kind: "text", cell: ({ name }) => name },
    { header: "Tokens", kind: "number", cell: ({ input_tokens }) => formatUnits(input_tokens) },
    { header: "Cached tokens", kind: "number", isMinor: true, cell: ({ cached_tokens }) => formatUnits(cached_tokens) },
  ];
  if (isOperator) {
    columns.splice(1, 0, { header: "Model", kind: "text", isMinor: true, cell: ({ model }) => model });
    columns.push({ header: "Actions", kind: "actions", cell: withdraw });
  }
  const add = (
    <Opener label="Offer a model" icon="plus">
      {(close) => <OfferDialog onChange={onChange} onClose={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No model is on offer" icon="models">
      Accounts can use every verifier, and only the models that the operator offers.
    </Empty>
  );
  return (
    <Card title="Models on offer" description="Each with its prices for a million tokens." actions={isOperator && add}>
      <Table label="Models on offer" columns={columns} rows={offers} keyOf={({ name }) => name} empty={empty} />
    </Card>
  );
}

export function PricesPage(): VNode {
  const { isOperator } = useAccount();
  const list = useApi<PriceList>("/v1/prices");
  const columnsOf = (prices: Prices): Column<Item>[] => [
    { header: "Item", cell: (item) => ITEMS[item].label },
    { header: "What is counted", isMinor: true, cell: (item) => <span class="muted">{ITEMS[item].about}</span> },
    { header: "For a million", kind: "number", cell: (item) => formatUnits(prices[item]) },
  ];
  const change = (prices: Prices): VNode => (
    <Opener label="Change">{(close) => <PricesDialog prices={prices} onChange={list.reload} onClose={close} />}</Opener>
  );
  return (
    <Page title="Prices" description="In the operator's currency. A completion that gets no score is free.">
      <Loaded of={list}>
        {({ prices, models }) => (
          <>
            <Card title="General prices" actions={isOperator && change(prices)}>
              <Table label="General prices" columns={columnsOf(prices)} rows={NAMES} />
            </Card>
            <Offers offers={models} onChange={list.reload} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
