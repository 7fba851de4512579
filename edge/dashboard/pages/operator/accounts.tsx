import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { AccountList, NewAccount } from "../../../../shared/schemas/accounts.ts";
import { useLoad } from "../../api/hooks.ts";
import { get, post } from "../../api/request.ts";
import { FormDialog, Opener } from "../../components/dialog.tsx";
import { TextField } from "../../components/fields.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { Empty, Loaded, Status } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { Link, navigate } from "../../router.tsx";
import { SecretDialog } from "../billing/keys.tsx";

type Listed = AccountList["accounts"][number];

const SHOWN_ACCOUNTS = 200;

const COLUMNS: Column<Listed>[] = [
  { header: "Name", kind: "text", cell: ({ id, name }) => <Link to={`/accounts/${id}`}>{name}</Link> },
  { header: "Id", isMinor: true, cell: ({ id }) => <code>{id}</code> },
  { header: "Status", cell: ({ suspended }) => <Status status={suspended ? "suspended" : "active"} /> },
  { header: "Credit", kind: "number", cell: ({ credit_micros }) => formatUnits(credit_micros) },
  { header: "Created", kind: "number", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

/** The API lists them by id, which is random, so all are needed to put them in order. */
async function allAccounts(signal: AbortSignal): Promise<Listed[]> {
  const all: Listed[] = [];
  for (let after: string | null = ""; after !== null; ) {
    const page: AccountList = await get(`/v1/accounts?after=${after}`, signal);
    all.push(...page.accounts);
    after = page.next;
  }
  return all.sort((a, b) => a.name.localeCompare(b.name));
}

function NewAccountDialog({ onMade, onClose }: { onMade: (made: NewAccount) => void; onClose: () => void }): VNode {
  const [name, setName] = useState("");
  return (
    <FormDialog
      title="Create the account"
      onSubmit={() => post<NewAccount>("/v1/accounts", { name }).then(onMade)}
      onClose={onClose}
    >
      <TextField label="Name" hint="It starts with one key, and no credit." required value={name} onChange={setName} />
    </FormDialog>
  );
}

function Matches({ accounts }: { accounts: Listed[] }): VNode {
  const [wanted, setWanted] = useState("");
  const matches = accounts.filter(({ id, name }) =>
    `${name} ${id}`.toLowerCase().includes(wanted.trim().toLowerCase()),
  );
  return (
    <>
      <input
        type="search"
        aria-label="Find an account"
        placeholder="Find by name or id"
        onInput={(event) => setWanted(event.currentTarget.value)}
      />
      <Table
        label="Accounts"
        columns={COLUMNS}
        rows={matches.slice(0, SHOWN_ACCOUNTS)}
        empty={<Empty title="No account matches" icon="searches" />}
      />
      {matches.length > SHOWN_ACCOUNTS && (
        <p class="note">These are the first {SHOWN_ACCOUNTS}. Type to find the others.</p>
      )}
    </>
  );
}

export function AccountsPage(): VNode {
  const list = useLoad("accounts", allAccounts);
  const [made, setMade] = useState<NewAccount>();
  const actions = (
    <Opener label="New account" kind="primary" icon="plus">
      {(close) => <NewAccountDialog onMade={setMade} onClose={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No accounts yet" icon="accounts">
      An account has its own keys, credit, datasets and limits.
    </Empty>
  );
  return (
    <Page title="Accounts" description="Those who pay to score on this platform." actions={actions}>
      <Card>
        <Loaded of={list}>{(accounts) => (accounts.length > 0 ? <Matches accounts={accounts} /> : empty)}</Loaded>
      </Card>
      {made && <SecretDialog secret={made.key} onClose={() => navigate(`/accounts/${made.id}`)} />}
    </Page>
  );
}
