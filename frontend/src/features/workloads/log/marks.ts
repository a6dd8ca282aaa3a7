/** Cuts a line's parts where the text that was searched for begins and ends, which may be across their colours. */
export function marked<Part extends { text: string }>(
  parts: Part[],
  needle: string,
  matchCase: boolean,
): (Part & { marked: boolean })[] {
  const whole = parts.map((part) => part.text).join("");
  const literal = new RegExp(needle.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), matchCase ? "gu" : "giu");
  const found = needle ? [...whole.matchAll(literal)] : [];
  // Marks start at the even edges and end at the odd ones.
  const edges = found.flatMap(({ index, 0: text }) => [index, index + text.length]);
  const pieces = [];
  let [at, passed] = [0, 0];
  for (const part of parts) {
    const end = at + part.text.length;
    while (at < end) {
      while ((edges[passed] ?? Infinity) <= at) passed += 1;
      const until = Math.min(edges[passed] ?? end, end);
      pieces.push({ ...part, text: whole.slice(at, until), marked: passed % 2 === 1 });
      at = until;
    }
  }
  return pieces;
}
