export function hexOf(bytes: ArrayBuffer | Uint8Array): string {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function randomId(prefix: string, bytes = 12): string {
  return `${prefix}_${hexOf(crypto.getRandomValues(new Uint8Array(bytes)))}`;
}

export async function sha256(data: string | BufferSource): Promise<string> {
  return hexOf(await crypto.subtle.digest("SHA-256", typeof data === "string" ? new TextEncoder().encode(data) : data));
}
