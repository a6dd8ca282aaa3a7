/** A dataset may be called anything, but a model's name becomes part of an address. */
export function suggestModelName(dataset: string): string {
  const plain = dataset.normalize("NFKD").replace(/\p{M}/gu, "");
  const words = plain.match(/[A-Za-z0-9][\w.-]*/g) ?? ["model"];
  return words.join("-").slice(0, 64);
}
