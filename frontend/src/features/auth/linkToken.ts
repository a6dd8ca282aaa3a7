import { useLocation } from "react-router";

/** The secret of a one-time link. It is in the fragment, which browsers never send, so it stays out of access logs. */
export function useLinkToken(): string {
  return new URLSearchParams(useLocation().hash.slice(1)).get("token") ?? "";
}
