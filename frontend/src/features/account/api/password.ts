import { useMutation } from "@tanstack/react-query";

import { allauth } from "@/api/allauth";

export function useChangePassword() {
  return useMutation({
    mutationFn: (body: { current_password: string; new_password: string }) =>
      allauth("POST", "account/password/change", body),
    meta: { inlineError: true },
  });
}
