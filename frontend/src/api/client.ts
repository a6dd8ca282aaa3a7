import createClient from "openapi-fetch";

import { failure, unreachable } from "./errors";
import { commonHeaders } from "./headers";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export const api = createClient<paths>();

api.use({
  onRequest: ({ request }) => {
    for (const [name, value] of Object.entries(commonHeaders())) request.headers.set(name, value);
  },
  onError: ({ request }) => (request.signal.aborted ? undefined : unreachable()),
});

/** The body of a successful answer; any other answer throws an `ApiError`. */
export async function unwrap<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request;
  if (!response.ok) throw failure(response.status, error);
  return data as T;
}
