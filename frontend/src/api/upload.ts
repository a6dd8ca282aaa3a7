import { failure, unreachable } from "./errors";
import { commonHeaders } from "./headers";

interface Options {
  signal: AbortSignal;
  onProgress: (fraction: number) => void;
}

/** Posts a form through XMLHttpRequest, since `fetch` cannot report how much has been sent. */
export function upload<T>(url: string, form: FormData, { signal, onProgress }: Options): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    for (const [name, value] of Object.entries(commonHeaders())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.total ? event.loaded / event.total : 0);
    request.onload = () =>
      request.status < 300 ? resolve(request.response as T) : reject(failure(request.status, request.response));
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(new DOMException("The upload was cancelled.", "AbortError"));
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
