import { useVersions } from "@/features/endpoints/api/rollouts";
import { TryTab } from "@/features/endpoints/components/TryTab";
import { useEndpointTab } from "@/features/endpoints/tabs";

export function TryPage() {
  const { endpoint, secret } = useEndpointTab();
  // While the deployed version loads, or if it has failed to, an older one answers.
  const older = endpoint.serving_version === endpoint.version.number ? null : endpoint.serving_version;
  const versions = useVersions(endpoint.version.model_id, older !== null).data?.versions;
  const manifest = versions?.find(({ number }) => number === older)?.manifest ?? endpoint.manifest;
  return <TryTab endpoint={{ ...endpoint, manifest }} secret={secret} />;
}
