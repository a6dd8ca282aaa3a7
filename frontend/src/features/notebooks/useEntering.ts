import { useEffect, useEffectEvent, useRef } from "react";
import { useLocation, useNavigate } from "react-router";

import { projectPaths } from "@/lib/paths";

import { useOpening, useTicket } from "./api/entry";
import type { Notebook } from "./api/notebooks";
import { type Source, sourceText } from "./sources";
import { CLICKED } from "./useEnter";

/**
 * Once the notebook runs, writes the file about a source if there is one, and leaves the platform with a ticket.
 * The file's path takes the source's place in the address, so that a reload or a second try does not write another.
 */
export function useEntering({ id, project_id, state }: Notebook, path: string, source: Source | undefined) {
  const navigate = useNavigate();
  const clicked = useLocation().state === CLICKED;
  const opening = useOpening(id);
  const ticket = useTicket(id);
  const running = state === "running";

  function proceed() {
    if (source) {
      const written = (file: { path: string }) =>
        void navigate(projectPaths(project_id).openNotebook(id, { path: file.path }), { replace: true });
      opening.mutate(source, { onSuccess: written });
    } else {
      ticket.mutate(path, { onSuccess: ({ url }) => location.replace(url) });
    }
  }

  const due = running && (!source || clicked) && (source ? sourceText(source) : `at ${path}`);
  const done = useRef<string>(null);
  const onDue = useEffectEvent(proceed);
  useEffect(() => {
    if (!due || due === done.current) return;
    done.current = due;
    onDue();
  }, [due]);

  return { proceed, error: (source ? opening : ticket).error, needsClick: running && !due && opening.isIdle };
}
