import { notifications } from "@mantine/notifications";
import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

import { hasStatus, isRefusal } from "@/api/errors";
import { sessionQuery } from "@/features/auth/api/session";

declare module "@tanstack/react-query" {
  interface Register {
    mutationMeta: {
      /** The form that started the request shows its error, so no notice is raised. */
      inlineError?: boolean;
      /** The first words of the query keys that a success makes stale. */
      invalidates?: string[];
    };
  }
}

const UNREACHABLE = "unreachable";

function noticeLostSession(error: Error) {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: sessionQuery.queryKey });
}

export const queryClient: QueryClient = new QueryClient({
  // The server is often on this machine or its own network, where "offline" says nothing about reaching it.
  defaultOptions: {
    queries: { networkMode: "always", retry: (failures, error) => !isRefusal(error) && failures < 2 },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onSuccess: () => notifications.hide(UNREACHABLE),
    onError: (error, query) => {
      noticeLostSession(error);
      // A page keeps its data when a refresh fails, and would otherwise go on saying "Running" for ever.
      if (hasStatus(error, 0) && query.state.data !== undefined) {
        notifications.show({ id: UNREACHABLE, color: "red", message: error.message, autoClose: false });
      }
    },
  }),
  mutationCache: new MutationCache({
    onSuccess: (_data, _variables, _context, mutation) =>
      Promise.all((mutation.meta?.invalidates ?? []).map((key) => queryClient.invalidateQueries({ queryKey: [key] }))),
    onError: (error, _variables, _context, mutation) => {
      noticeLostSession(error);
      if (!mutation.meta?.inlineError)
        notifications.show({
          color: "red",
          message: error.message,
          autoClose: 8000,
          style: { whiteSpace: "pre-line" },
        });
    },
  }),
});
