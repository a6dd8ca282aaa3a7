import { Box, Grid, Progress, SimpleGrid, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Section } from "@/components/Section";
import { useFormat } from "@/lib/useFormat";

type ImageProfile = Schemas["ImageProfile"];

const MOST_BARS = 12;

function Bars({ title, note, tallies }: { title: string; note?: string; tallies: Schemas["Tally"][] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const shown =
    tallies.length > MOST_BARS ? tallies.toSorted((a, b) => b.count - a.count).slice(0, MOST_BARS) : tallies;
  const most = Math.max(1, ...shown.map((one) => one.count));
  if (!tallies.length) return null;
  return (
    <Section title={title} description={note}>
      <Stack gap={6}>
        {shown.map(({ name, count }, index) => (
          <Grid key={index} align="center" columns={10}>
            <Grid.Col span={3}>
              <Text truncate title={name}>
                {name}
              </Text>
            </Grid.Col>
            <Grid.Col span={5}>
              <Progress value={(100 * count) / most} aria-hidden />
            </Grid.Col>
            <Grid.Col span={2} ta="right">
              {format.count(count)}
            </Grid.Col>
          </Grid>
        ))}
        {tallies.length > shown.length && (
          <Text size="xs" c="dimmed">
            {t("images.more", { count: tallies.length - shown.length })}
          </Text>
        )}
      </Stack>
    </Section>
  );
}

/** `lines` holds the first of `count` findings, each a subject and perhaps a remark on it. */
function Findings({ title, note, count, lines }: { title: string; note?: string; count: number; lines: string[][] }) {
  const { t } = useTranslation();
  const format = useFormat();
  if (!count) return null;
  return (
    <Section title={`${title} (${format.count(count)})`} description={note}>
      <Box mah={240} tabIndex={0} style={{ overflowY: "auto", overflowWrap: "anywhere" }}>
        {lines.map(([subject, remark], index) => (
          <Text key={index} py={2}>
            {subject}{" "}
            <Text span c="dimmed">
              {remark}
            </Text>
          </Text>
        ))}
        {lines.length === 100 && (
          <Text size="xs" c="dimmed">
            {t("images.firstHundred")}
          </Text>
        )}
      </Box>
    </Section>
  );
}

export function Profile({ profile }: { profile: ImageProfile }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { width, height, duplicates } = profile;
  const unlabelled = profile.unlabelled ? [{ name: t("images.unlabelled"), count: profile.unlabelled }] : [];
  const listed = ({ count = 0, examples = [] }: Schemas["Mismatch"]) => ({
    count,
    lines: examples.map((one) => [one]),
  });
  return (
    <Stack p="md">
      {profile.arrays.length > 0 && (
        <Section title={t("images.arrays")} flush>
          <DataTable
            items={profile.arrays}
            rowKey={(array) => array.name}
            columns={[
              { title: t("common.name"), cell: (array) => array.name },
              { title: t("images.shape"), cell: (array) => array.shape.join(" × ") || t("images.scalar") },
              { title: t("common.type"), cell: (array) => array.dtype },
              { title: t("images.bytes"), align: "right", cell: (array) => format.bytes(array.size) },
            ]}
          />
        </Section>
      )}
      <SimpleGrid cols={2} style={{ alignItems: "start" }}>
        <Bars
          title={t("images.classes")}
          note={profile.label_files.length ? t("images.labelsFrom", { files: profile.label_files.join(", ") }) : ""}
          tallies={[...profile.classes, ...unlabelled]}
        />
        <Stack>
          <Bars
            title={t("images.sizes")}
            note={width && height && profile.sizes.length > 1 ? t("images.extent", { width, height }) : ""}
            tallies={profile.sizes}
          />
          <Bars title={t("images.modes")} tallies={profile.modes} />
          <Bars title={t("images.formats")} tallies={profile.formats} />
        </Stack>
        <Bars title={t("images.splits")} tallies={profile.splits} />
        <Findings
          title={t("images.unreadable")}
          note={t("images.unreadableText")}
          count={profile.unreadable_count}
          lines={profile.unreadable.map(({ path, reason }) => [path, reason])}
        />
        <Findings
          title={t("images.duplicates")}
          note={t("images.duplicatesText", { classes: duplicates.across_classes, splits: duplicates.across_splits })}
          count={duplicates.copies}
          lines={duplicates.groups.map(([first, ...copies]) => [first!, `= ${copies.join(", ")}`])}
        />
        <Findings title={t("images.rowsWithoutFile")} {...listed(profile.rows_without_file)} />
        <Findings title={t("images.filesWithoutRow")} {...listed(profile.files_without_row)} />
        <Findings title={t("images.otherFiles")} note={t("images.otherFilesText")} {...listed(profile.other_files)} />
      </SimpleGrid>
    </Stack>
  );
}
