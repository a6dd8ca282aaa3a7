import type { Draft } from "@/features/jobs/draft";

export interface DraftProps {
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
}
