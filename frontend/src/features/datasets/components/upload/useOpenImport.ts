import { useNavigate } from "react-router";

import type { Import } from "@/features/datasets/api/imports";
import { useProjectPaths } from "@/lib/route";

/** Goes to the version if the import was over at once, and otherwise to its progress. */
export function useOpenImport() {
  const to = useProjectPaths();
  const navigate = useNavigate();
  return ({ id, dataset_id }: Import) =>
    void navigate(dataset_id ? to.dataset(dataset_id) : to.import(id), { replace: true });
}
