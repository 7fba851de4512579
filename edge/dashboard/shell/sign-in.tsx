import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Session, SIGN_IN_PATH } from "../../../shared/dashboard.ts";
import { messageOf } from "../../../shared/errors.ts";
import { useAction } from "../api/hooks.ts";
import { request } from "../api/request.ts";
import { session, signIn } from "../api/session.ts";
import { Checkbox, Form, TextField } from "../components/fields.tsx";
import { Notice } from "../components/states.tsx";
import { Brand } from "./navigation.tsx";

/** Trades the code in a link that `rewardline serve` printed for a key. */
export async function followSignInLink(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const response = await request(SIGN_IN_PATH, { method: "POST", key: code });
    const { key }: Session = await response.json();
    // This key ends with the platform's process, so it is safe to keep for other tabs.
    signIn(key, true);
  } catch (error) {
    session.set({ key: session.value.key, notice: messageOf(error) });
  }
}

export function SignIn({ notice }: { notice: string | undefined }): VNode {
  const [text, setText] = useState("");
  const [isRemembered, setRemembered] = useState(false);
  const action = useAction(async () => {
    const key = text.trim();
    if (!/^[ -~]+$/.test(key)) throw new Error("A key is plain ASCII. Check what was pasted.");
    await request("/v1/account", { key });
    signIn(key, isRemembered);
  });
  return (
    <main class="sign-in">
      <Brand />
      <div class="card">
        <h1>Sign in</h1>
        {notice && <Notice tone="warn">{notice}</Notice>}
        <Form action={action} submit="Sign in">
          <TextField
            label="API key"
            type="password"
            hint="A key with the scope full or read. The operator can also open the link that rewardline serve prints."
            {...{ value: text, onChange: setText, required: true }}
          />
          <Checkbox label="Stay signed in on this browser" checked={isRemembered} onChange={setRemembered} />
        </Form>
      </div>
      <a href="/docs">API reference</a>
    </main>
  );
}
