import type { CreateKeyRequest, Key, KeyList, NewKey } from "../../shared/schemas/keys.ts";
import type { AccountOptions } from "./call-options.ts";
import { accountPath, segment } from "./paths.ts";
import type { Transport } from "./transport.ts";

export class KeysClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The answer has the key itself, which is shown this once. */
  async create(request: CreateKeyRequest = {}, { account, signal }: AccountOptions = {}): Promise<NewKey> {
    return this.#transport.send(accountPath(account, "/keys"), JSON.stringify(request), signal);
  }

  async list({ account, signal }: AccountOptions = {}): Promise<KeyList> {
    return this.#transport.send(accountPath(account, "/keys"), undefined, signal);
  }

  async revoke(keyId: string, { account, signal }: AccountOptions = {}): Promise<Key> {
    return this.#transport.send(accountPath(account, `/keys/${segment(keyId, "key_id")}`), undefined, signal, "DELETE");
  }
}
