/** Every address in the application. */
export const paths = {
  root: "/",
  login: "/login",
  setup: "/setup",
  forgotten: "/forgotten",
  reset: "/reset",
  join: "/join",
  profile: "/account/profile",
  tokens: "/account/tokens",
  password: "/account/password",
  users: "/admin/users",
  nodes: "/admin/nodes",
  cluster: "/admin/cluster",
  quotas: "/admin/quotas",
  audit: "/admin/audit",
  teams: "/teams",
  team: (id: string) => `/teams/${id}`,
  notices: "/notices",
  teamUsage: (id: string) => `/usage?team=${id}`,
  queue: "/queue",
  usage: "/usage",
};

export function projectPaths(projectId: string) {
  const home = `/projects/${projectId}`;
  const at = (version?: number) => (version ? `?version=${version}` : "");
  return {
    home,
    members: `${home}/members`,
    datasets: `${home}/datasets`,
    newDataset: `${home}/datasets/new`,
    upload: (query: { name?: string | null; upload?: string | null }) =>
      `${home}/datasets/new?${new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`,
    import: (id: string) => `${home}/datasets/imports/${id}`,
    reread: (id: string, version: number) => `${home}/datasets/${id}/reread${at(version)}`,
    dataset: (id: string, version?: number) => `${home}/datasets/${id}${at(version)}`,
    labelling: (id: string) => `${home}/datasets/${id}/label`,
    connections: `${home}/connections`,
    connection: (id: string) => `${home}/connections/${id}`,
    jobs: `${home}/jobs`,
    job: (id: string) => `${home}/jobs/${id}`,
    pipelines: `${home}/pipelines`,
    pipeline: (id: string) => `${home}/pipelines/${id}`,
    layers: (id: string, node: string) => `${home}/pipelines/${id}/layers/${node}`,
    runs: `${home}/runs`,
    runsOf: (pipeline: string) => `${home}/runs?pipeline=${pipeline}`,
    run: (id: string) => `${home}/runs/${id}`,
    schedules: `${home}/schedules`,
    schedulesOf: (pipeline: string) => `${home}/schedules?pipeline=${pipeline}`,
    schedule: (id: string) => `${home}/schedules/${id}`,
    models: `${home}/models`,
    model: (id: string, version?: number) => `${home}/models/${id}${at(version)}`,
    batches: `${home}/batches`,
    batch: (id: string) => `${home}/batches/${id}`,
    endpoints: `${home}/endpoints`,
    endpoint: (id: string) => `${home}/endpoints/${id}`,
  };
}
