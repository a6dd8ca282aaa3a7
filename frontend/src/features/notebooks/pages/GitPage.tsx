import { Group } from "@mantine/core";
import { IconGitBranch, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { useDeleteGitCredential, useGitAuthor, useGitCredentials } from "@/features/notebooks/api/git";
import { AuthorForm, CredentialDialog } from "@/features/notebooks/components/GitForms";
import { useListing } from "@/lib/listing";

/** Who the user is to git, in all of their notebooks. */
export function GitPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const remove = useDeleteGitCredential();
  return (
    <Page
      title={t("git.title")}
      description={t("git.description")}
      actions={
        <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <CredentialDialog onClose={close} />}>
          {t("git.add")}
        </DialogButton>
      }
    >
      <PagedList
        listing={listing}
        query={useGitCredentials(listing.query)}
        searchHint={t("git.search")}
        empty={<Empty icon={IconGitBranch} title={t("git.empty")} text={t("git.emptyText")} />}
        columns={[
          { title: t("git.host"), cell: ({ host }) => host },
          { title: t("git.username"), cell: ({ username }) => username },
          { title: t("common.updated"), cell: ({ updated_at }) => <TimeAgo time={updated_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: (credential) => (
              <Group gap={4} justify="flex-end">
                <DialogButton
                  variant="subtle"
                  size="compact-xs"
                  dialog={(close) => <CredentialDialog credential={credential} onClose={close} />}
                >
                  {t("git.replace")}
                </DialogButton>
                <RowAction
                  action={t("common.delete")}
                  title={t("git.deleteQuestion", { host: credential.host })}
                  text={t("git.deleteText")}
                  onConfirm={() => remove.mutate(credential.id)}
                />
              </Group>
            ),
          },
        ]}
      />
      <Section title={t("git.author")} description={t("git.authorText")}>
        <Loaded query={useGitAuthor()}>{(author) => <AuthorForm author={author} />}</Loaded>
      </Section>
    </Page>
  );
}
