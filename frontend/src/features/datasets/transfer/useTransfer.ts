import { useEffect, useRef, useState } from "react";

import type { Schemas } from "@/api/client";
import { beginUpload } from "@/features/datasets/api/uploads";

import type { Payload } from "./payload";
import { sendChunks, type Sending } from "./send";

export interface Transfer extends Sending {
  payload: Payload;
  /** Missing until the site has agreed to take the file. */
  upload?: Schemas["UploadOut"];
  done: boolean;
  error: Error | null;
}

/** One upload at a time. Leaving the page pauses it: the site keeps what has arrived. */
export function useTransfer(projectId: string) {
  const [transfer, setTransfer] = useState<Transfer | null>(null);
  const controller = useRef<AbortController>(null);
  const active = transfer !== null && !transfer.done && !transfer.error;

  useEffect(() => () => controller.current?.abort(), []);
  useEffect(() => {
    if (!active) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [active]);

  async function start(payload: Payload, onBegun: (uploadId: string) => void) {
    controller.current?.abort();
    const own = (controller.current = new AbortController());
    const update = (changes: Partial<Transfer>) => {
      if (!own.signal.aborted) setTransfer((before) => before && { ...before, ...changes });
    };
    setTransfer({ payload, sent: 0, started: false, waiting: false, done: false, error: null });
    try {
      const upload = await beginUpload(projectId, payload);
      own.signal.throwIfAborted();
      update({ upload });
      onBegun(upload.id);
      await sendChunks(upload, payload, own.signal, update);
      update({ done: true });
    } catch (error) {
      update({ error: error as Error });
      own.abort();
    }
  }

  function stop() {
    controller.current?.abort();
    setTransfer(null);
  }

  return { transfer, start, stop };
}
