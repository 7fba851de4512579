import { RequestError } from "../../shared/errors.ts";

/** What a sealed secret is bound to. Copied to another row, or left under another URL, it does not open. */
export interface Binding {
  account: string;
  name: string;
  url: string;
}

const NONCE_BYTES = 12;
const encode = (text: string): Uint8Array<ArrayBuffer> => new Uint8Array(new TextEncoder().encode(text));

async function importKey(hex: string | undefined): Promise<CryptoKey> {
  const pairs = /^[\da-f]{64}$/i.exec(hex ?? "")?.[0].match(/../g);
  if (!pairs) {
    const message = "Secrets cannot be stored or read until the operator sets SEALING_KEY to 64 hexadecimal digits.";
    throw new RequestError("internal", message);
  }
  const bytes = Uint8Array.from(pairs, (pair) => Number.parseInt(pair, 16));
  return crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
}

function cipher(iv: Uint8Array<ArrayBuffer>, { account, name, url }: Binding) {
  return { name: "AES-GCM", iv, additionalData: encode(JSON.stringify([account, name, url])) };
}

/** The nonce and then the ciphertext, in base64. */
export async function seal(secret: string, binding: Binding, keyHex: string | undefined): Promise<string> {
  const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = await crypto.subtle.encrypt(cipher(nonce, binding), await importKey(keyHex), encode(secret));
  return btoa(String.fromCharCode(...nonce, ...new Uint8Array(sealed)));
}

/** Undefined when the key or the binding is not the one that it was sealed with. */
export async function unseal(
  sealed: string,
  binding: Binding,
  keyHex: string | undefined,
): Promise<string | undefined> {
  const key = await importKey(keyHex);
  try {
    const bytes = Uint8Array.from(atob(sealed), (character) => character.charCodeAt(0));
    const nonce = bytes.slice(0, NONCE_BYTES);
    return new TextDecoder().decode(await crypto.subtle.decrypt(cipher(nonce, binding), key, bytes.slice(NONCE_BYTES)));
  } catch {
    return undefined;
  }
}
