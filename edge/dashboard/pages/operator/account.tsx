import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Account, AccountLimits } from "../../../../shared/schemas/accounts.ts";
import { useAction, useApi } from "../../api/hooks.ts";
import { post } from "../../api/request.ts";
import { AmountField, parseAmount } from "../../components/amount.tsx";
import { Button } from "../../components/button.tsx";
import { ConfirmButton, FormDialog, Opener } from "../../components/dialog.tsx";
import { SelectField, TextField, useFields } from "../../components/fields.tsx";
import { Page } from "../../components/layout.tsx";
import { ErrorNotice, Loaded, Status } from "../../components/states.tsx";
import type { PageProps } from "../../router.tsx";
import { Keys } from "../billing/keys.tsx";
import { Usage } from "../billing/usage.tsx";

type Limit = keyof AccountLimits;

const LIMIT_LABELS: Record<Limit, string> = {
  requests_per_minute: "Requests a minute",
  max_concurrency: "Requests at once",
  queue_timeout_ms: "A trainer's wait, in ms",
};
const LIMIT_NAMES = Object.keys(LIMIT_LABELS) as Limit[];

const DIRECTIONS = [
  { value: "credits", label: "Add credit" },
  { value: "debits", label: "Take credit back" },
];

interface Changing {
  base: string;
  onChange: () => void;
  onClose: () => void;
}

function TransferDialog({ base, onChange, onClose }: Changing): VNode {
  const [{ direction, amount, reference, note }, bind] = useFields({
    direction: "credits",
    amount: "",
    reference: "",
    note: "",
  });
  async function enter(): Promise<void> {
    const transfer = { amount_micros: parseAmount("Amount", amount), reference: reference || null, note: note || null };
    await post(`${base}/${direction}`, transfer);
    onChange();
  }
  return (
    <FormDialog title="Enter in the ledger" onSubmit={enter} onClose={onClose}>
      <div class="columns small">
        <AmountField label="Amount" required {...bind("amount")} />
        <SelectField label="Direction" options={DIRECTIONS} {...bind("direction")} />
      </div>
      <TextField label="Reference" hint="Such as an invoice's number. Each is entered once." {...bind("reference")} />
      <TextField label="Note" hint="The account can read it." {...bind("note")} />
    </FormDialog>
  );
}

function SettingsDialog({ account, base, onChange, onClose }: Changing & { account: Account }): VNode {
  const texts = Object.fromEntries(LIMIT_NAMES.map((limit) => [limit, `${account[limit]}`]));
  const [values, bind] = useFields({ name: account.name, ...(texts as Record<Limit, string>) });
  function countOf(limit: Limit): number {
    if (!/^\d+$/.test(values[limit].trim())) throw new Error(`${LIMIT_LABELS[limit]}: give a whole number, in digits.`);
    return Number(values[limit]);
  }
  async function save(): Promise<void> {
    await post(base, { name: values.name, ...Object.fromEntries(LIMIT_NAMES.map((limit) => [limit, countOf(limit)])) });
    onChange();
  }
  return (
    <FormDialog title="Change the settings" onSubmit={save} onClose={onClose}>
      <TextField label="Name" required {...bind("name")} />
      <div class="columns small">
        {LIMIT_NAMES.map((limit) => (
          <TextField key={limit} label={LIMIT_LABELS[limit]} inputMode="numeric" required {...bind(limit)} />
        ))}
      </div>
    </FormDialog>
  );
}

export function AccountPage({ id }: PageProps): VNode {
  const base = `/v1/accounts/${id}`;
  const found = useApi<Account>(base);
  const [transfers, setTransfers] = useState(0);
  const suspend = (suspended: boolean): Promise<void> => post(base, { suspended }).then(found.reload);
  const resume = useAction(() => suspend(false));
  const { data } = found;
  const actions = data && (
    <>
      {data.suspended ? (
        <Button isBusy={resume.isBusy} onClick={() => resume.run()}>
          Resume
        </Button>
      ) : (
        <ConfirmButton label="Suspend" title="Suspend the account" onConfirm={() => suspend(true)}>
          Until it is resumed it cannot score. It can still see its bill, and revoke a key.
        </ConfirmButton>
      )}
      <Opener label="Settings">
        {(close) => <SettingsDialog account={data} base={base} onChange={found.reload} onClose={close} />}
      </Opener>
      <Opener label="Credit or debit" kind="primary">
        {(close) => <TransferDialog base={base} onChange={() => setTransfers(transfers + 1)} onClose={close} />}
      </Opener>
    </>
  );
  return (
    <Page
      title={data?.name ?? "Account"}
      badge={data && <Status status={data.suspended ? "suspended" : "active"} />}
      description={<code>{id}</code>}
      back={{ to: "/accounts", label: "Accounts" }}
      actions={actions}
    >
      <ErrorNotice error={resume.error} />
      <Loaded of={found}>
        {() => (
          <>
            <Usage key={transfers} base={base} isCharged />
            <Keys base={base} isCharged />
          </>
        )}
      </Loaded>
    </Page>
  );
}
