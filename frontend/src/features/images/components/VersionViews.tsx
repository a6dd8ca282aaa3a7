import { Button, Menu } from "@mantine/core";
import { IconTags } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import type { VersionProps } from "@/features/datasets/kinds";
import { useDraft, useStartDraft } from "@/features/images/api/drafts";
import { type Gallery, useGallery, useImageProfile, versionAddress } from "@/features/images/api/gallery";
import { summaryOf } from "@/features/images/summary";
import { useBrowsing } from "@/features/images/useBrowsing";
import { useView, type View } from "@/features/images/useView";
import { useProjectPaths } from "@/lib/route";

import { GalleryFrame } from "./GalleryFrame";
import { Profile } from "./Profile";

export function Contents(props: VersionProps) {
  return summaryOf(props.version).images ? <VersionGallery {...props} /> : <VersionProfile {...props} />;
}

export function VersionProfile({ dataset, version }: VersionProps) {
  return <Loaded query={useImageProfile(dataset.id, version.number)}>{(one) => <Profile profile={one} />}</Loaded>;
}

function VersionGallery({ dataset, version }: VersionProps) {
  const view = useView();
  const query = useGallery(dataset.id, version.number, view.query);
  const address = versionAddress(dataset.id, version.number);
  return (
    <Loaded query={query}>
      {(gallery) => <Browser address={address} gallery={gallery} view={view} stale={query.isPlaceholderData} />}
    </Loaded>
  );
}

function Browser(props: { address: string; gallery: Gallery; view: View; stale: boolean }) {
  return <GalleryFrame {...props} browsing={useBrowsing(props.view, props.gallery, props.stale)} />;
}

export function Size({ version }: VersionProps) {
  const { t } = useTranslation();
  const { images, classes, arrays } = summaryOf(version);
  return (
    <Facts>
      {images > 0 && t("images.imageCount", { count: images })}
      {images > 0 && t("images.classCount", { count: classes })}
      {arrays > 0 && t("images.arrayCount", { count: arrays })}
    </Facts>
  );
}

export function Download({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  return (
    <>
      <Menu.Item component="a" href={`${versionAddress(dataset.id, version.number)}/zip`} download>
        {t("images.download")}
      </Menu.Item>
      <Menu.Label>{t("images.indexAs")}</Menu.Label>
    </>
  );
}

export function Actions({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const draft = useDraft(dataset.id).data;
  const start = useStartDraft(dataset.id);
  if (version.number !== dataset.latest.number || !summaryOf(version).images) return null;
  return (
    <ForMembers>
      <Button
        leftSection={<IconTags size={16} />}
        loading={start.isPending}
        onClick={() => start.mutate(undefined, { onSuccess: () => void navigate(to.labelling(dataset.id)) })}
      >
        {t(draft?.revision ? "images.continue" : "images.label")}
      </Button>
    </ForMembers>
  );
}
