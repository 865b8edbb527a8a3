import { expect, test } from "vitest";
import { evictionsFor } from "./quarantine.js";

const byMail = (id, address) => ({ id, channel: "mail", address, proof: "address", transportId: null, sizeBytes: 1 });
const byCall = (id, from) => ({ id, channel: "http", address: null, proof: "none", transportId: from, sizeBytes: 1 });

/** The ids of those who are left once all have come. */
function survivors(arrivals, places) {
  let waiting = [];
  for (const newcomer of arrivals) {
    const leavers = evictionsFor(waiting, newcomer, { places, sizeBytes: 1000 });
    if (leavers) waiting = [...waiting.filter((each) => !leavers.includes(each)), newcomer];
  }
  return waiting.map(({ id }) => id);
}

const flood = (make) => Array.from({ length: 40 }, (_, index) => make(`flood-${index}`, index));

test.each([
  ["192.0.2.", "198.51.100.7"],
  ["2001:db8:1::", "2001:db8:2::1"],
])("callers from %s… do not displace one from %s", (network, other) => {
  const wave = flood((id, index) => byCall(id, `${network}${index}`));
  expect(survivors([...wave, byCall("real", other), ...wave.map((each) => ({ ...each }))], 20)).toContain("real");
});

test("a flood in someone's name does not shut that someone out", () => {
  const wave = flood((id) => byMail(id, "carol@example.test"));
  const left = survivors([...wave, byMail("real", "carol@example.test")], 20);
  expect([left.length, left[0], left.at(-1)]).toEqual([20, "flood-0", "real"]);
});

test("a list with no places takes nobody", () => {
  expect(survivors([byMail("one", "carol@example.test")], 0)).toEqual([]);
});

const proven = (id, address) => ({ ...byMail(id, address), proof: "dkim" });

test.each(["real@real.test", "real@evil.test"])(
  "a signed flood and then a forged one do not keep out %s",
  (address) => {
    const signed = flood((id) => proven(id, "evil@evil.test")).slice(0, 10);
    const forged = flood((id) => byMail(id, `${id}@forged.test`));
    const others = flood((id) => proven(id, `${id}@${id}.test`)).slice(0, 6);
    expect(survivors([...signed, ...forged.slice(0, 10), proven("real", address), ...forged], 20)).toContain("real");
    expect(survivors([...signed, ...forged.slice(0, 4), ...others, proven("real", address)], 20)).toContain("real");
  },
);

test("an unproven message gives up its bytes for a proven newcomer", () => {
  const signed = flood((id) => ({ ...proven(id, "evil@evil.test"), sizeBytes: 80 })).slice(0, 10);
  const forged = { ...byMail("forged", "a@forged.test"), sizeBytes: 150 };
  const real = { ...proven("real", "real@real.test"), sizeBytes: 100 };
  expect(survivors([...signed, forged, real], 20).slice(10)).toEqual(["real"]);
});
