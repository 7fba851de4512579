import { BlockList } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isPublicAddress } from "../../gpu-workers/endpoints/addresses.ts";
import { judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform();

// From IANA's registry of special-purpose addresses, with multicast.
const SPECIAL = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
  192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15 198.51.100.0/24
  203.0.113.0/24 224.0.0.0/4 240.0.0.0/4`
  .split(/\s+/)
  .map((range) => range.split("/"));

test("an IPv4 address is public outside the special ranges, also when it is written as IPv6", () => {
  const special = new BlockList();
  for (const [start, bits] of SPECIAL) special.addSubnet(start, Number(bits));
  const edges = SPECIAL.flatMap(([start, bits]) => {
    const first = Buffer.from(start.split(".").map(Number)).readUInt32BE();
    const end = first + 2 ** (32 - Number(bits));
    return [first - 1, first, end - 1, end].map((value) => [
      [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join("."),
    ]);
  }) as [string][];
  fc.assert(
    fc.property(fc.ipV4(), (address) => {
      for (const form of [address, `::ffff:${address}`, `64:ff9b::${address}`])
        expect(isPublicAddress(form), form).toBe(!special.check(address));
    }),
    { seed: 1, numRuns: 1000, examples: edges },
  );
});

test("an IPv6 address is public only in global unicast space, and outside tunnels", () => {
  const refused =
    ":: ::1 ::7f00:1 ::ffff:a00:1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 2001:db8::1 2001::1";
  const others = ["2002:a00:1::", "64:ff9b:1::1", "4000::1", "localhost", "134744072", ""];
  expect([...refused.split(" "), ...others].filter(isPublicAddress)).toEqual([]);
  expect(["2606:4700::1", "2a00:1450::1"].map(isPublicAddress)).toEqual([true, true]);
});

test.for([
  "http://127.0.0.1",
  "https://127.0.0.1",
  "http://localhost",
  "https://localhost",
  "http://[::ffff:127.0.0.1]",
  "http://2130706433",
])("%s is not connected to unless the operator allows it", async (host) => {
  const { name } = fake.serve(judging(() => 10));
  await platform.call("/v1/endpoints", { name, url: `${host}:${fake.port}/${name}` });
  for (const type of ["judge", "remote"]) {
    const [{ score, error }] = await platform.results({ type, endpoint: name }, "Q", ["A"]);
    expect([score, error?.code, error?.fault]).toEqual([null, "endpoint_refused", "endpoint"]);
    expect(error?.message).toContain("--allow-private-endpoints");
  }
  expect(fake.seen.connections).toBe(0);
});
