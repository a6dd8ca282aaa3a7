import { t } from "i18next";

/** A request that failed, with a message fit to show. Status 0 means that the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** The server understood the request and said no, so asking again cannot help. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}

export function unreachable(): ApiError {
  return new ApiError(0, t("errors.unreachable"));
}

/** Reads our own `{detail}` and django-allauth's `{errors: [{message}]}`. */
export function failure(status: number, body: unknown): ApiError {
  const { detail, errors } = (body ?? {}) as { detail?: unknown; errors?: { message: string }[] };
  if (typeof detail === "string") return new ApiError(status, detail);
  if (Array.isArray(errors)) return new ApiError(status, errors.map((error) => error.message).join(" "));
  return new ApiError(status, status === 429 ? t("errors.tooMany") : t("errors.status", { status }));
}
