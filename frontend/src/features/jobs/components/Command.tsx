import { Button, Code } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { scriptUrl, useJob } from "@/features/jobs/api/jobs";
import { joinArguments } from "@/features/jobs/arguments";

export function Command({ jobId }: { jobId: string }) {
  const { t } = useTranslation();
  return (
    <Section
      title={t("jobs.command")}
      actions={
        <Button
          component="a"
          href={scriptUrl(jobId)}
          download
          variant="subtle"
          size="compact-xs"
          leftSection={<IconDownload size={14} />}
        >
          {t("jobs.script")}
        </Button>
      }
    >
      <Loaded query={useJob(jobId)}>
        {(job) => (
          <Code block mah={160} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
            {joinArguments(["python", job.filename, ...job.arguments])}
          </Code>
        )}
      </Loaded>
    </Section>
  );
}
