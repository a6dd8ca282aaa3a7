import { failure, unreachable } from "./errors";
import { commonHeaders } from "./headers";

interface Options {
  signal: AbortSignal;
  onProgress: (bytes: number) => void;
}

/** A connection that has dropped without a word is given up after this long with no byte sent and no answer. */
const STALLED_MS = 90_000;

/** Puts bytes through XMLHttpRequest, since `fetch` cannot report how much has been sent. */
export function putBytes(url: string, body: ArrayBuffer, { signal, onProgress }: Options): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    let watchdog = setTimeout(abort, STALLED_MS);
    request.open("PUT", url);
    request.responseType = "json";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    for (const [name, value] of Object.entries(commonHeaders())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, STALLED_MS);
      onProgress(event.loaded);
    };
    request.onloadend = () => {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", abort);
      if (signal.aborted) reject(new DOMException("The upload was stopped.", "AbortError"));
      else if (request.status === 0) reject(unreachable());
      else if (request.status < 300) resolve();
      else reject(failure(request.status, request.response));
    };
    signal.addEventListener("abort", abort);
    request.send(body);
  });
}
