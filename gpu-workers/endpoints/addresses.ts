import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import type { Dispatcher } from "undici";

export class RefusedAddress extends Error {}

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");
/** On an IPv6-only network, DNS gives every IPv4 host an address here. */
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");

/** Whether an IP address is an ordinary one on the internet. What is not an address is not public. */
export function isPublicAddress(text: string): boolean {
  if (isIP(text) === 0 || !ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  if (address instanceof ipaddr.IPv4) return address.range() === "unicast";
  if (address.isIPv4MappedAddress() || address.match(NAT64)) {
    return isPublicAddress(address.toByteArray().slice(12).join("."));
  }
  return address.match(GLOBAL_UNICAST) && address.range() === "unicast";
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
const lookUpPublic: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, options, (error, found, family) => {
    if (error) return callback(error, "");
    const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
    callback(addresses.every(isPublicAddress) ? null : new RefusedAddress(), found, family);
  });
};

/** It follows no redirect, uses no proxy, and leaves the timing of a reply to its caller. */
export async function endpointDispatcher(allowsPrivate: boolean): Promise<Dispatcher> {
  // Loading undici would slow the start of a worker that calls no endpoint.
  const { Agent, buildConnector } = await import("undici");
  const connect = buildConnector(allowsPrivate ? {} : { lookup: lookUpPublic });
  return new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(target, callback) {
      // A literal address is never looked up.
      const isRefused = !allowsPrivate && isIP(target.hostname) !== 0 && !isPublicAddress(target.hostname);
      if (isRefused) queueMicrotask(() => callback(new RefusedAddress(), null));
      else connect(target, callback);
    },
  });
}
