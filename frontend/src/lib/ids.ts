/** A readable id that is not taken: `split`, then `split_2`, `split_3`… */
export function freshId(stem: string, taken: Iterable<string>): string {
  const used = new Set(taken);
  const base = stem.replace(/[^A-Za-z0-9_-]/g, "_").slice(0, 56);
  let id = base;
  for (let number = 2; used.has(id); number++) id = `${base}_${number}`;
  return id;
}
