import { failure, unreachable } from "./errors";
import { commonHeaders } from "./headers";

/** Calls django-allauth's headless API, which is outside our OpenAPI description. */
export async function allauth(method: "POST" | "DELETE", path: string, body?: object, expected = [200]): Promise<void> {
  const response = await fetch(`/_allauth/browser/v1/${path}`, {
    method,
    headers: { "Content-Type": "application/json", ...commonHeaders() },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(unreachable()));
  if (!expected.includes(response.status)) throw failure(response.status, await response.json().catch(() => null));
}
