const HEX_PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const encoder = new TextEncoder();

export function hexOf(bytes: ArrayBuffer | Uint8Array): string {
  let hex = "";
  for (const byte of new Uint8Array(bytes)) hex += HEX_PAIRS[byte];
  return hex;
}

export function randomId(prefix: string, bytes = 12): string {
  return `${prefix}_${hexOf(crypto.getRandomValues(new Uint8Array(bytes)))}`;
}

export async function sha256(data: string | BufferSource): Promise<string> {
  return hexOf(await crypto.subtle.digest("SHA-256", typeof data === "string" ? encoder.encode(data) : data));
}
