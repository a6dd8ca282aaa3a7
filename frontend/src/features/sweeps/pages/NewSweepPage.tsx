import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { TextLink } from "@/components/TextLink";
import { type Source, useOffer } from "@/features/sweeps/api/sources";
import { SourcePicker } from "@/features/sweeps/components/form/SourcePicker";
import { SweepForm } from "@/features/sweeps/components/form/SweepForm";
import { useProjectPaths } from "@/lib/route";

export function NewSweepPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [params] = useSearchParams();
  const kind = params.has("job") ? "job" : "pipeline";
  const id = params.get(kind);
  if (id) return <OfSource key={id} source={{ kind, id }} />;
  return (
    <Page
      title={t("sweeps.new")}
      description={t("sweeps.form.pick")}
      parent={{ label: t("nav.sweeps"), to: to.sweeps }}
    >
      <SourcePicker />
    </Page>
  );
}

function OfSource({ source }: { source: Source }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return (
    <Loaded query={useOffer(source)} page>
      {(offer) => (
        <Page
          title={t("sweeps.new")}
          parent={{ label: t("nav.sweeps"), to: to.sweeps }}
          description={
            <>
              <TextLink to={to[source.kind](source.id)}>{offer.name}</TextLink> · {t(`sweeps.form.of.${source.kind}`)}
            </>
          }
        >
          <SweepForm source={source} offer={offer} />
        </Page>
      )}
    </Loaded>
  );
}
