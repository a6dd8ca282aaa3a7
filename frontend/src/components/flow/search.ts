export interface Searchable {
  title: string;
  description?: string;
  /** More text that finds it, such as its name in code or the algorithms that it uses. */
  keywords?: string;
}

function rank({ title, description = "", keywords = "" }: Searchable, words: string[]): number {
  const name = title.toLowerCase();
  const has = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const tests = [
    name === words.join(" "),
    name.startsWith(words.join(" ")),
    has(name),
    has(`${name} ${keywords}`),
    has(`${name} ${keywords} ${description}`),
  ];
  return tests.indexOf(true);
}

/** The items that hold every word, those with the words in their titles first. */
export function search<T extends Searchable>(items: T[], text: string): T[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items;
  const ranked = items.map((item) => ({ item, rank: rank(item, words) })).filter(({ rank }) => rank >= 0);
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}
