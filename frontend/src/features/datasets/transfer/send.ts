import { t } from "i18next";

import type { Schemas } from "@/api/client";
import { ApiError, isRefusal } from "@/api/errors";
import { putBytes } from "@/api/upload";

import { crc32 } from "./crc32";
import type { Payload } from "./payload";

export interface Sending {
  sent: number;
  /** The first chunk has arrived, which is enough to preview text. */
  started: boolean;
  /** The site does not answer, and is being tried again. */
  waiting: boolean;
}

const AT_ONCE = 3;
const LONGEST_PAUSE_MS = 10_000;

/** Sends the chunks that the upload lacks. An outage is waited out for as long as it takes; a refusal ends it. */
export async function sendChunks(
  upload: Schemas["UploadOut"],
  payload: Payload,
  signal: AbortSignal,
  onChange: (sending: Sending) => void,
): Promise<void> {
  const arrived = new Map(upload.chunks.map((chunk) => [chunk.index, chunk.crc32]));
  const underWay = new Map<number, number>();
  const state = { sent: 0, started: false, waiting: false };
  const report = () =>
    onChange({ ...state, sent: [...underWay.values()].reduce((sum, each) => sum + each, state.sent) });
  let next = 0;

  async function put(index: number, body: ArrayBuffer, checksum: number) {
    const onProgress = (bytes: number) => {
      underWay.set(index, bytes);
      report();
    };
    for (let pause = 500; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        return await putBytes(`/api/v1/uploads/${upload.id}/chunks/${index}?crc32=${checksum}`, body, {
          signal,
          onProgress,
        });
      } catch (error) {
        if (!(error instanceof ApiError) || isRefusal(error)) throw error;
        state.waiting = true;
        onProgress(0);
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
  }

  async function work() {
    for (let index = next++; index * upload.chunk_size < upload.size; index = next++) {
      signal.throwIfAborted();
      const start = index * upload.chunk_size;
      const body = await read(payload, start, Math.min(start + upload.chunk_size, upload.size));
      const checksum = crc32(new Uint8Array(body));
      // What the site has is compared, not trusted: a file can change and keep its size and its time.
      if (arrived.get(index) !== checksum) await put(index, body, checksum);
      underWay.delete(index);
      Object.assign(state, {
        sent: state.sent + body.byteLength,
        started: state.started || index === 0,
        waiting: false,
      });
      report();
    }
  }

  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

async function read(payload: Payload, start: number, end: number): Promise<ArrayBuffer> {
  try {
    return await payload.slice(start, end).arrayBuffer();
  } catch (cause) {
    throw new Error(t("upload.unreadable", { name: payload.filename }), { cause });
  }
}
