import { Keys } from "@/features/endpoints/components/Keys";
import { useEndpointTab } from "@/features/endpoints/tabs";

export function KeysPage() {
  const { endpoint, secret, setSecret } = useEndpointTab();
  return (
    <Keys
      endpointId={endpoint.id}
      onCreated={setSecret}
      onRevoked={(hint) => secret?.startsWith(hint) && setSecret(undefined)}
    />
  );
}
