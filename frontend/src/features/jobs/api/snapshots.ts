import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { useEffect, useRef, useState } from "react";

import { api, type Schemas, unwrap } from "@/api/client";
import type { Entry } from "@/features/datasets/transfer/payload";
import { sendChunks } from "@/features/datasets/transfer/send";
import { choose, type Chosen, heaviest } from "@/features/jobs/code/chosen";
import type { ListQuery } from "@/lib/listing";

export type Snapshot = Schemas["SnapshotOut"];

const FETCHING_INTERVAL = 500;

function checkSize({ name, files }: Chosen, plan: Schemas["SnapshotPlanOut"], size: number) {
  const refusal = (limit: string, weight: (entry: Entry) => number) =>
    new Error(t("jobs.code.tooLarge", { name, limit, parts: heaviest(files, weight).join(", ") }));
  if (!files.length) throw new Error(t("jobs.code.noFiles", { name }));
  if (!size) throw new Error(t("jobs.fileEmpty", { name }));
  if (files.length > plan.most_files) throw refusal(t("jobs.code.files", { count: plan.most_files }), () => 1);
  if (size > plan.most_bytes) throw refusal(`${Math.round(plan.most_bytes / 2 ** 20)} MB`, ({ file }) => file.size);
}

/** Makes a snapshot of what was picked. Picking again, or leaving the page, stops the upload. */
export function useUploadCode(project_id: string) {
  const [share, setShare] = useState(0);
  const underWay = useRef<AbortController>(null);
  useEffect(() => () => underWay.current?.abort(), []);
  const params = { path: { project_id } };

  async function upload(picked: Entry[]) {
    underWay.current?.abort();
    const { signal } = (underWay.current = new AbortController());
    setShare(0);
    const chosen = await choose(picked);
    const name = chosen.name.slice(0, 100);
    const joined = new Blob(chosen.files.map(({ file }) => file));
    const size = joined.size;
    const preview = api.POST("/api/v1/projects/{project_id}/snapshots/preview", { params, body: { digests: [] } });
    checkSize(chosen, await unwrap(preview), size);

    const about = { filename: name, size, fingerprint: "" };
    const begun = await unwrap(api.POST("/api/v1/projects/{project_id}/uploads", { params, body: about }));
    try {
      const payload = { ...about, slice: (start: number, end: number) => joined.slice(start, end) };
      await sendChunks(begun, payload, signal, ({ sent }) => setShare(sent / size));
      const files = await Promise.all(
        // A browser does not say which files are executable.
        chosen.files.map(async ({ path, file }) => ({
          path,
          size: file.size,
          executable: (await file.slice(0, 2).text()) === "#!",
        })),
      );
      const body = { name, files, upload_id: begun.id, repository: "", commit: "", ref: "", ...chosen.head };
      const snapshot = await unwrap(api.POST("/api/v1/projects/{project_id}/snapshots", { params, body }));
      return { snapshot, leftOut: chosen.leftOut };
    } catch (error) {
      // It would otherwise be offered among the datasets' unfinished uploads.
      void api.DELETE("/api/v1/uploads/{upload_id}", { params: { path: { upload_id: begun.id } } }).catch(() => null);
      throw error;
    }
  }

  return { share, ...useMutation({ mutationFn: upload, meta: { inlineError: true } }) };
}

export function useFetchCode(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["CheckoutIn"]) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/snapshots/checkout", { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["workloads"] },
  });
}

export function useSnapshot(snapshot_id: string | null) {
  return useQuery({
    queryKey: ["snapshot", snapshot_id],
    queryFn: snapshot_id
      ? () => unwrap(api.GET("/api/v1/snapshots/{snapshot_id}", { params: { path: { snapshot_id } } }))
      : skipToken,
    refetchInterval: ({ state }) => state.data?.state === "fetching" && FETCHING_INTERVAL,
  });
}

export function useEntries(snapshot: Snapshot | undefined) {
  const snapshot_id = snapshot?.state === "ready" ? snapshot.id : null;
  return useQuery({
    queryKey: ["snapshot-entries", snapshot_id],
    queryFn: snapshot_id
      ? () => unwrap(api.GET("/api/v1/snapshots/{snapshot_id}/entries", { params: { path: { snapshot_id } } }))
      : skipToken,
    staleTime: Infinity,
  });
}

export function useSnapshotFiles(snapshot_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["snapshot-files", snapshot_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/snapshots/{snapshot_id}/files", { params: { path: { snapshot_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useDeleteSnapshot(snapshot_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/snapshots/{snapshot_id}", { params: { path: { snapshot_id } } })),
    meta: { invalidates: ["job", "snapshot"] },
  });
}

export function snapshotUrl(snapshotId: string): string {
  return `/api/v1/snapshots/${snapshotId}/download`;
}

export function snapshotFileUrl(snapshotId: string, path: string): string {
  return `/api/v1/snapshots/${snapshotId}/file?${new URLSearchParams({ path })}`;
}
