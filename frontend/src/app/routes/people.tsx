import { PasswordPage } from "@/features/account/pages/PasswordPage";
import { TokensPage } from "@/features/account/pages/TokensPage";
import { UsersPage } from "@/features/admin/pages/UsersPage";
import { LoginPage } from "@/features/auth/pages/LoginPage";
import { SetupPage } from "@/features/auth/pages/SetupPage";
import { MembersPage } from "@/features/projects/pages/MembersPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const people: Routes = {
  open: [
    { path: paths.login, Component: LoginPage },
    { path: paths.setup, Component: SetupPage },
  ],
  user: [
    { path: paths.tokens, Component: TokensPage },
    { path: paths.password, Component: PasswordPage },
  ],
  admin: [{ path: paths.users, Component: UsersPage }],
  project: [{ path: "members", Component: MembersPage }],
};
