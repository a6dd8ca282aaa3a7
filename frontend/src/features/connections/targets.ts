import type { Target } from "./api/connections";

export const KINDS = { postgresql: "PostgreSQL", mysql: "MySQL", s3: "S3" };
export const USUAL_PORTS = { postgresql: 5432, mysql: 3306 };

export function blankTarget(kind: Target["kind"]): Target {
  return kind === "s3"
    ? { kind, endpoint: "", region: "us-east-1", bucket: "", access_key: "", virtual_host: false, ca_certificate: "" }
    : { kind, host: "", port: null, database: "", username: "", tls: "prefer", ca_certificate: "" };
}

export function isComplete(target: Target): boolean {
  return Boolean(target.kind === "s3" ? target.bucket : target.host && target.database && target.username);
}
