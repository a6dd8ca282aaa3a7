import { crc32 } from "./crc32";

/** What an upload sends: one file, or a folder as a tar file that is put together a chunk at a time. */
export interface Payload {
  filename: string;
  size: number;
  /** The same for as long as the files' names, sizes and times are, so that choosing them again resumes. */
  fingerprint: string;
  slice: (start: number, end: number) => Blob;
}

export interface Entry {
  path: string;
  file: File;
}

const BLOCK = 512;
const LARGEST_OCTAL = 8 ** 11 - 1;
const encode = (text: string) => new TextEncoder().encode(text);

export function payloadOf(entries: Entry[], fallbackName: string): Payload {
  const [first] = entries;
  if (first && entries.length === 1 && !first.path.includes("/")) {
    const { name, size, lastModified } = first.file;
    return { filename: name, size, fingerprint: String(lastModified), slice: (from, to) => first.file.slice(from, to) };
  }
  const roots = new Set(entries.map(({ path }) => path.split("/")[0]));
  const sorted = [...entries].sort((one, other) => (one.path < other.path ? -1 : 1));
  return tar(sorted, `${(roots.size === 1 && [...roots][0]) || fallbackName}.tar`);
}

function tar(entries: Entry[], filename: string): Payload {
  const starts = [0];
  let fingerprint = 0;
  for (const { path, file } of entries) {
    const extended = extension(path, file.size).length;
    starts.push(starts.at(-1)! + (extended ? BLOCK + padded(extended) : 0) + BLOCK + padded(file.size));
    fingerprint = crc32(encode(`${path}\0${file.size}\0${file.lastModified}\0`), fingerprint);
  }
  return {
    filename,
    size: starts.at(-1)! + 2 * BLOCK,
    fingerprint: String(fingerprint),
    slice(start, end) {
      const from = starts.findLastIndex((each) => each <= start);
      const after = starts.findIndex((each) => each >= end);
      const parts = entries.slice(from, after < 0 ? undefined : after).flatMap(member);
      return new Blob([...parts, new Uint8Array(2 * BLOCK)]).slice(start - starts[from]!, end - starts[from]!);
    },
  };
}

function member({ path, file }: Entry): BlobPart[] {
  const withPadding = (part: BlobPart, size: number) => [part, new Uint8Array(padded(size) - size)];
  const extended = extension(path, file.size);
  return [
    ...(extended.length ? [header("extended", extended.length, "x"), ...withPadding(extended, extended.length)] : []),
    header(extended.length ? "file" : path, file.size > LARGEST_OCTAL ? 0 : file.size, "0"),
    ...withPadding(file, file.size),
  ];
}

/** PAX records, for a name or a size that the plain header cannot hold. Each starts with its own length. */
function extension(path: string, size: number) {
  if (/^[ -~]{1,100}$/.test(path) && size <= LARGEST_OCTAL) return new Uint8Array();
  const records = [` path=${path}\n`, ` size=${size}\n`].map((record) => {
    const bare = encode(record).length;
    return `${bare + String(bare + String(bare).length).length}${record}`;
  });
  return encode(records.join(""));
}

function header(name: string, size: number, type: "0" | "x") {
  const block = new Uint8Array(BLOCK);
  const octal = (value: number, digits: number) => encode(value.toString(8).padStart(digits, "0"));
  block.set(encode(name));
  block.set(octal(0o644, 7), 100);
  block.set(octal(size, 11), 124);
  // The checksum counts its own field as spaces.
  block.set(encode(`        ${type}`), 148);
  block.set(encode("ustar\x0000"), 257);
  const sum = block.reduce((total, byte) => total + byte, 0);
  block.set([...octal(sum, 6), 0], 148);
  return block;
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}
