import { useEffect } from "react";
import { Navigate, Outlet } from "react-router";

import { Loaded } from "@/components/Loaded";
import { useUser } from "@/features/auth/api/session";
import { useDefaultProject, useProject } from "@/features/projects/api/projects";
import { rememberProject } from "@/features/projects/lastProject";
import { projectPaths } from "@/lib/paths";
import { useProjectId } from "@/lib/route";

export function OpenDefaultProject() {
  return (
    <Loaded query={useDefaultProject()} page>
      {({ id }) => <Navigate to={projectPaths(id).home} replace />}
    </Loaded>
  );
}

/** The parent of a project's pages. Its key keeps one project's state from showing in another. */
export function InProject() {
  const project = useProject(useProjectId());
  const userId = useUser()?.id;
  const id = project.data?.id;
  useEffect(() => {
    if (userId && id) rememberProject(userId, id);
  }, [userId, id]);
  return (
    <Loaded query={project} page>
      {() => <Outlet key={id} />}
    </Loaded>
  );
}
