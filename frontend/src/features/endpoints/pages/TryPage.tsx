import { TryTab } from "@/features/endpoints/components/TryTab";
import { useEndpointTab } from "@/features/endpoints/tabs";

export function TryPage() {
  const { endpoint, secret } = useEndpointTab();
  return <TryTab endpoint={endpoint} secret={secret} />;
}
