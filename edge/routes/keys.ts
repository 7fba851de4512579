import {
  type CreateKeyRequest,
  createKeySchema,
  type Key,
  type KeyList,
  keyListSchema,
  keySchema,
  type NewKey,
  newKeySchema,
} from "../../shared/schemas/keys.ts";
import { type AccountRoute, forNamedAccount, type Route } from "./route.ts";

const createKeyRoute: AccountRoute<CreateKeyRequest, NewKey> = {
  operation: "createKey",
  method: "post",
  path: "/v1/keys",
  summary: "Make a key",
  description: "A key that has a cap or an expiry cannot make another.",
  access: "account",
  needsUnboundedKey: true,
  hasKeyInAnswer: true,
  body: createKeySchema,
  example: { name: "trainer", scope: "score", cap_micros: 50_000_000 },
  answer: newKeySchema,
  errors: ["storage_failed"],
  inAccount: (request, { keys, transaction }) => keys.create(request, transaction),
};

const listKeysRoute: AccountRoute<undefined, KeyList> = {
  operation: "listKeys",
  method: "get",
  path: "/v1/keys",
  summary: "List the keys",
  description: "Those that work come first. Each has what it has spent.",
  access: "account",
  answer: keyListSchema,
  errors: [],
  inAccount: async (_, { keys }) => ({ keys: await keys.list() }),
};

const revokeKeyRoute: AccountRoute<undefined, Key> = {
  operation: "revokeKey",
  method: "delete",
  path: "/v1/keys/{key_id}",
  summary: "Revoke a key",
  description: "It holds at once, and for good. Requests that are already running finish, and are charged.",
  access: "account",
  answer: keySchema,
  errors: ["not_found", "storage_failed"],
  inAccount: (_, { keys, inUrl }) => keys.revoke(inUrl.key_id ?? ""),
};

const OWN: AccountRoute[] = [createKeyRoute, listKeysRoute, revokeKeyRoute];

export const KEY_ROUTES: Route[] = [...OWN, ...OWN.map(forNamedAccount)];
