import { byName, own } from "./metrics";

export interface Difference<T> {
  name: string;
  values: (T | undefined)[];
  differs: boolean;
}

/** A row for each name that any record has. One that some lack differs. */
export function differences<T>(records: Record<string, T>[]): Difference<T>[] {
  return [...new Set(records.flatMap((record) => Object.keys(record)))].sort(byName).map((name) => {
    const values = records.map((record) => own(record, name));
    return { name, values, differs: values.some((value) => value !== values[0]) };
  });
}
