import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Key, KeyList, NewKey, Scope } from "../../../../shared/schemas/keys.ts";
import { useAction, useApi } from "../../api/hooks.ts";
import { post, remove } from "../../api/request.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { Button } from "../../components/button.tsx";
import { ConfirmButton, Dialog, FormDialog, Opener } from "../../components/dialog.tsx";
import { SelectField, TextField, useFields } from "../../components/fields.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { Empty, ErrorNotice, Loaded, Status } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { useAccount } from "../../shell/account.ts";

const SCOPES: { value: Scope; label: string }[] = [
  { value: "full", label: "Full: all that the account can do" },
  { value: "score", label: "Score: for a trainer" },
  { value: "read", label: "Read: it can change nothing" },
];

export function SecretDialog({ secret, onClose }: { secret: string; onClose: () => void }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = useAction(() => navigator.clipboard.writeText(secret).then(() => setCopied(true)));
  return (
    <Dialog title="Save this key" onClose={onClose}>
      <p>It is shown this once. If it is lost, revoke it and make another.</p>
      <code class="secret">{secret}</code>
      <ErrorNotice error={copy.error} />
      <div class="row">
        {/* A page that came over plain HTTP from another machine has no clipboard. */}
        {isSecureContext && (
          <Button kind="primary" onClick={() => copy.run()}>
            {isCopied ? "Copied" : "Copy"}
          </Button>
        )}
        <Button onClick={onClose}>Done</Button>
      </div>
    </Dialog>
  );
}

interface KeysProps {
  /** `/v1`, or the operator's path to an account. */
  base: string;
  isCharged: boolean;
}

function NewKeyDialog(props: KeysProps & { onMade: (key: NewKey) => void; onClose: () => void }): VNode {
  const [{ name, scope, cap, expiry }, bind] = useFields({ name: "", scope: "full", cap: "", expiry: "" });
  async function make(): Promise<void> {
    const limits = { cap_micros: parseAmount("Spending cap", cap), expires_at: expiry ? `${expiry}T00:00:00Z` : null };
    props.onMade(await post<NewKey>(`${props.base}/keys`, { name, scope, ...limits }));
  }
  return (
    <FormDialog title="Make a key" onSubmit={make} onClose={props.onClose}>
      <TextField label="Name" placeholder="trainer" {...bind("name")} />
      <SelectField label="Scope" options={SCOPES} {...bind("scope")} />
      <div class="columns small">
        {props.isCharged && (
          <AmountField label="Spending cap" placeholder="None" hint="For the key's whole life." {...bind("cap")} />
        )}
        <TextField label="Expires" type="date" hint="As that day starts, in UTC." {...bind("expiry")} />
      </div>
    </FormDialog>
  );
}

function statusOf({ revoked_at, expires_at }: Key): string {
  if (revoked_at) return "revoked";
  return expires_at && Date.parse(expires_at) <= Date.now() ? "expired" : "active";
}

function spendingOf({ spent_micros, cap_micros }: Key): string {
  return formatUnits(spent_micros) + (cap_micros === null ? "" : ` of ${formatUnits(cap_micros)}`);
}

export function Keys({ base, isCharged }: KeysProps): VNode {
  const list = useApi<KeyList>(`${base}/keys`);
  const [made, setMade] = useState<NewKey>();
  const revoke = (key: Key): VNode | false =>
    statusOf(key) === "active" && (
      <ConfirmButton
        label="Revoke"
        title="Revoke the key"
        onConfirm={() => remove(`${base}/keys/${key.id}`).then(list.reload)}
      >
        The key {key.name} that ends in <code>{key.ending}</code> stops working at once, and for good.
      </ConfirmButton>
    );
  const columns: Column<Key>[] = [
    { header: "Name", kind: "text", cell: ({ name }) => name || <span class="muted">(no name)</span> },
    { header: "Key", isMinor: true, cell: ({ ending }) => <code>rl_…{ending}</code> },
    { header: "Scope", isMinor: true, cell: ({ scope }) => scope },
    { header: "Status", cell: (key) => <Status status={statusOf(key)} /> },
    { header: "Expires", isMinor: true, cell: ({ expires_at }) => (expires_at ? <Time at={expires_at} /> : "never") },
    { header: "Spent", kind: "number", isMinor: true, cell: spendingOf },
    { header: "Actions", kind: "actions", cell: revoke },
  ];
  function show(key: NewKey): void {
    setMade(key);
    list.reload();
  }
  const actions = (
    <Opener label="New key" kind="primary" icon="plus">
      {(close) => <NewKeyDialog base={base} isCharged={isCharged} onMade={show} onClose={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No keys yet" icon="keys">
      Give each trainer a key of its own, so that it can be counted and revoked apart.
    </Empty>
  );
  return (
    <Card title="API keys" description="Sent as Authorization: Bearer KEY." actions={actions}>
      <Loaded of={list}>
        {({ keys }) => <Table label="Keys" columns={columns} rows={keys} keyOf={({ id }) => id} empty={empty} />}
      </Loaded>
      {made && <SecretDialog secret={made.key} onClose={() => setMade(undefined)} />}
    </Card>
  );
}

export function KeysPage(): VNode {
  return (
    <Page title="Keys" description="What can call the API for this account.">
      <Keys base="/v1" isCharged={!useAccount().isOperator} />
    </Page>
  );
}
