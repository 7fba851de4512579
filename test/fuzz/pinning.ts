// What keeps fuzzed requests, and the OpenAPI document's examples, from making the platform call out.

/** Everything that a request may name. */
export interface Mocks {
  endpoint: string;
  store: string;
  /** The fake hub has it. A name with no slash can only be looked up there too. */
  model: string;
  objects: string[];
}

const PATH_OR_MODEL = /^([\\/]|[\w.-]+[\\/])/;

/** Replaces every URL, object, folder and model in a value, at any depth, that is not one of the mocks. */
export function pinned(value: unknown, mocks: Mocks): unknown {
  if (Array.isArray(value)) return value.map((item) => pinned(item, mocks));
  if (typeof value === "object" && value !== null) {
    const fields = Object.fromEntries(Object.entries(value).map(([name, each]) => [name, pinned(each, mocks)]));
    // A bucket with no endpoint would be at AWS.
    return "access_key_id" in fields ? { ...fields, endpoint: mocks.store } : fields;
  }
  if (typeof value !== "string" || Object.values(mocks).flat().includes(value)) return value;
  if (URL.canParse(value)) return value.startsWith("s3:") ? mocks.objects[0] : mocks.endpoint;
  return PATH_OR_MODEL.test(value) ? mocks.model : value;
}
