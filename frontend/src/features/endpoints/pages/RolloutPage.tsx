import { History } from "@/features/endpoints/components/History";
import { Versions } from "@/features/endpoints/components/Versions";
import { useEndpointTab } from "@/features/endpoints/tabs";

export function RolloutPage() {
  const { endpoint } = useEndpointTab();
  return (
    <>
      <Versions endpoint={endpoint} />
      <History endpointId={endpoint.id} />
    </>
  );
}
