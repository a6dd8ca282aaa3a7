import { Group, Image, Modal, SimpleGrid, Slider, Text, UnstyledButton } from "@mantine/core";
import { IconPhoto } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { type ImageSeries, imageUrl, useImageSeries } from "@/features/tracking/api/media";
import { isLive } from "@/features/tracking/api/runs";
import type { Placed } from "@/features/tracking/chosen";
import { ChartCard } from "@/features/tracking/components/ChartCard";
import { RunKey } from "@/features/tracking/components/curves/RunLegend";
import classes from "@/features/tracking/components/tracking.module.css";
import { useListing } from "@/lib/listing";
import { useProjectId } from "@/lib/route";

import { Gallery } from "./Gallery";

/** An image smaller than this is enlarged without blurring. */
const SMALL = 200;
const MOST_AT_A_STEP = 36;

/** The images that the runs logged under each name, side by side, at a step that a slider chooses. */
export function Images({ runs }: { runs: Placed[] }) {
  const { t } = useTranslation();
  const listing = useListing();
  const query = { ...listing.query, runs: runs.map(({ id }) => id) };
  return (
    <Gallery
      listing={listing}
      query={useImageSeries(useProjectId(), query, runs.some(isLive))}
      empty={{ icon: IconPhoto, title: t("tracking.noImages"), text: t("tracking.noImagesText") }}
      card={(series) => <ImageCard key={series.name} series={series} runs={runs} />}
    />
  );
}

function ImageCard({ series: { name, steps: stepsOf }, runs }: { series: ImageSeries; runs: Placed[] }) {
  const { t } = useTranslation();
  const steps = useMemo(() => [...new Set(Object.values(stepsOf).flat())].sort((a, b) => a - b), [stepsOf]);
  // At the last step, the card follows a run that goes on.
  const [held, setHeld] = useState<number | null>(null);
  const step = held ?? steps.at(-1)!;
  return (
    <ChartCard title={name} note={t("tracking.atStep", { step })} wide={runs.length > 1}>
      <SimpleGrid cols={Math.min(runs.length, 4)} spacing="xs" mr={4} mb={6}>
        {runs.map((run) => {
          const own = stepsOf[run.id]?.findLast((each) => each <= step);
          const count = Math.min(MOST_AT_A_STEP, stepsOf[run.id]?.filter((each) => each === own).length ?? 0);
          return (
            <div key={run.id}>
              {own === undefined ? (
                <Text className={classes.picture} h={200} c="dimmed" size="xs" ta="center" pt={90}>
                  {t("tracking.noImageYet")}
                </Text>
              ) : (
                <SimpleGrid
                  cols={Math.ceil(Math.sqrt(count))}
                  spacing={4}
                  h={200}
                  style={{ gridAutoRows: "minmax(0, 1fr)" }}
                >
                  {Array.from({ length: count }, (_, index) => (
                    <Picture
                      key={index}
                      url={imageUrl(run.id, name, own, index)}
                      label={`${name}, ${t("tracking.atStep", { step: own })}`}
                    />
                  ))}
                </SimpleGrid>
              )}
              {runs.length > 1 && (
                <Group justify="space-between" wrap="nowrap" gap="xs" mt={4}>
                  <RunKey run={run} />
                  <Text size="xs" c="dimmed" flex="none">
                    {own !== undefined && own !== step && t("tracking.atStep", { step: own })}
                  </Text>
                </Group>
              )}
            </div>
          );
        })}
      </SimpleGrid>
      {steps.length > 1 && (
        <Slider
          size="sm"
          my={8}
          mr={4}
          thumbLabel={t("tracking.stepOf", { name })}
          label={null}
          max={steps.length - 1}
          value={steps.findLastIndex((each) => each <= step)}
          onChange={(index) => setHeld(index === steps.length - 1 ? null : steps[index]!)}
        />
      )}
    </ChartCard>
  );
}

function Picture({ url, label }: { url: string; label: string }) {
  const { t } = useTranslation();
  const [small, setSmall] = useState(false);
  const [opened, setOpened] = useState(false);
  return (
    <>
      <UnstyledButton display="block" w="100%" h="100%" style={{ cursor: "zoom-in" }} onClick={() => setOpened(true)}>
        <img
          src={url}
          alt={label}
          loading="lazy"
          className={classes.picture}
          data-small={small || undefined}
          onLoad={({ currentTarget }) => setSmall(currentTarget.naturalHeight < SMALL)}
        />
      </UnstyledButton>
      <Modal
        opened={opened}
        size="80%"
        title={label}
        closeButtonProps={{ "aria-label": t("common.close") }}
        onClose={() => setOpened(false)}
      >
        <Image src={url} alt={label} h="70vh" fit="contain" style={{ imageRendering: small ? "pixelated" : "auto" }} />
      </Modal>
    </>
  );
}
