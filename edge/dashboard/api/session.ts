import { Store } from "../store.ts";

const STORED = "rewardline.key";

/** The key that requests are sent with. Without one, `notice` says why. */
export const session = new Store<{ key?: string | undefined; notice?: string | undefined }>({
  key: sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED) ?? undefined,
});

/** A key that is not remembered is forgotten with its tab. */
export function signIn(key: string, isRemembered: boolean): void {
  sessionStorage.removeItem(STORED);
  (isRemembered ? localStorage : sessionStorage).setItem(STORED, key);
  session.set({ key });
}

export function signOut(notice?: string): void {
  // Another tab may have signed in since, with a key that works.
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(STORED) === session.value.key) storage.removeItem(STORED);
  }
  session.set({ notice });
}

// Signing out in one tab signs out the others that use the remembered key.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === STORED && newValue === null && oldValue === session.value.key) signOut();
});
