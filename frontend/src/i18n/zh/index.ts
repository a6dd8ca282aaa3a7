import batches from "./batches.json";
import calls from "./calls.json";
import cluster from "./cluster.json";
import connections from "./connections.json";
import datasets from "./datasets.json";
import editor from "./editor.json";
import environments from "./environments.json";
import folders from "./folders.json";
import images from "./images.json";
import jobs from "./jobs.json";
import learners from "./learners.json";
import logs from "./logs.json";
import modelling from "./modelling.json";
import monitoring from "./monitoring.json";
import network from "./network.json";
import notebooks from "./notebooks.json";
import outcomes from "./outcomes.json";
import people from "./people.json";
import quotas from "./quotas.json";
import registry from "./registry.json";
import reports from "./reports.json";
import rollouts from "./rollouts.json";
import schedules from "./schedules.json";
import secrets from "./secrets.json";
import shell from "./shell.json";
import sweeps from "./sweeps.json";
import tracking from "./tracking.json";

export default {
  ...batches,
  ...calls,
  ...cluster,
  ...connections,
  ...datasets,
  ...editor,
  ...environments,
  ...folders,
  ...images,
  ...jobs,
  ...learners,
  ...logs,
  ...modelling,
  ...monitoring,
  ...network,
  ...notebooks,
  ...outcomes,
  ...people,
  ...quotas,
  ...registry,
  ...reports,
  ...rollouts,
  ...schedules,
  ...secrets,
  ...shell,
  ...sweeps,
  ...tracking,
};
