import { Box, Button, NavLink } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { ForMembers } from "@/components/ForMembers";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { Headline } from "@/features/reports/components/Headline";
import { useProjectPaths } from "@/lib/route";

export function Versions({ model, current }: { model: Schemas["ModelDetail"]; current: number }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return (
    <Section
      flush
      title={t("models.versions")}
      actions={
        <ForMembers>
          <Button
            component={Link}
            to={to.importModel(model.name)}
            size="compact-sm"
            fz="xs"
            variant="default"
            leftSection={<IconUpload size={14} />}
          >
            {t("modelImport.version")}
          </Button>
        </ForMembers>
      }
    >
      <Box mah={400} p={6} pt={0} style={{ overflowY: "auto" }}>
        {model.versions
          .toSorted((a, b) => b.number - a.number)
          .map(({ number, metrics, created_at }) => (
            <NavLink
              key={number}
              component={Link}
              to={to.model(model.id, number)}
              bdrs="md"
              px={10}
              aria-current={number === current ? "page" : undefined}
              label={t("common.versionNumber", { number })}
              description={<TimeAgo time={created_at} />}
              rightSection={<Headline metrics={metrics} />}
            />
          ))}
      </Box>
    </Section>
  );
}
