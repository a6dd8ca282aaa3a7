import { PasswordPage } from "@/features/account/pages/PasswordPage";
import { ProfilePage } from "@/features/account/pages/ProfilePage";
import { TokensPage } from "@/features/account/pages/TokensPage";
import { UsersPage } from "@/features/admin/pages/UsersPage";
import { AuditPage, AuditTab } from "@/features/audit/pages/AuditPage";
import { ForgottenPage } from "@/features/auth/pages/ForgottenPage";
import { LoginPage } from "@/features/auth/pages/LoginPage";
import { ResetPage } from "@/features/auth/pages/ResetPage";
import { SetupPage } from "@/features/auth/pages/SetupPage";
import { MembersPage } from "@/features/projects/pages/MembersPage";
import { GroupsTab } from "@/features/teams/pages/GroupsTab";
import { InvitationsTab } from "@/features/teams/pages/InvitationsTab";
import { JoinPage } from "@/features/teams/pages/JoinPage";
import { MembersTab } from "@/features/teams/pages/MembersTab";
import { ProjectsTab } from "@/features/teams/pages/ProjectsTab";
import { TeamPage } from "@/features/teams/pages/TeamPage";
import { TeamsPage } from "@/features/teams/pages/TeamsPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const people: Routes = {
  open: [
    { path: paths.login, Component: LoginPage },
    { path: paths.setup, Component: SetupPage },
    { path: paths.forgotten, Component: ForgottenPage },
    { path: paths.reset, Component: ResetPage },
    { path: paths.join, Component: JoinPage },
  ],
  user: [
    { path: paths.profile, Component: ProfilePage },
    { path: paths.tokens, Component: TokensPage },
    { path: paths.password, Component: PasswordPage },
    { path: paths.teams, Component: TeamsPage },
    {
      path: paths.team(":teamId"),
      Component: TeamPage,
      children: [
        { index: true, Component: MembersTab },
        { path: "projects", Component: ProjectsTab },
        { path: "invitations", Component: InvitationsTab },
        { path: "groups", Component: GroupsTab },
        { path: "audit", Component: AuditTab },
      ],
    },
  ],
  admin: [
    { path: paths.users, Component: UsersPage },
    { path: paths.audit, Component: AuditPage },
  ],
  project: [{ path: "members", Component: MembersPage }],
};
