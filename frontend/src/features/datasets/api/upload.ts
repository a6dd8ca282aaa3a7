import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";

import type { Schemas } from "@/api/client";
import { upload } from "@/api/upload";

export function useUploadDataset(projectId: string) {
  const [progress, setProgress] = useState(0);
  const controller = useRef<AbortController>(null);
  const request = useMutation({
    mutationFn: (file: File) => {
      const form = new FormData();
      form.set("file", file);
      controller.current = new AbortController();
      setProgress(0);
      const options = { signal: controller.current.signal, onProgress: setProgress };
      return upload<Schemas["DatasetDetail"]>(`/api/v1/projects/${projectId}/datasets`, form, options);
    },
    meta: { inlineError: true, invalidates: ["datasets", "dataset"] },
  });

  function cancel() {
    request.reset();
    controller.current?.abort();
  }

  return { request, progress, cancel };
}
