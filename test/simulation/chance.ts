import { createHash } from "node:crypto";

/** All of one run's randomness, from its seed. */
export function chanceOf(seed) {
  let count = 0;
  const draw = () => createHash("sha256").update(`${seed} ${count++}`).digest();
  const fraction = () => draw().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    odds: (probability) => fraction() < probability,
    oneOf: (choices) => choices[between(0, choices.length - 1)],
    uuid: () =>
      draw()
        .toString("hex")
        .replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5"),
  };
}
