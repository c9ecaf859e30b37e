import getPort from "get-port";

/** Inside loopback, because the API server dials a webhook's ClusterIP. */
export const SERVICE_RANGE = "127.96.0.0/24";
/** Endpoints may not hold loopback addresses. This range is reserved for documentation, and nothing dials it. */
export const POD_RANGE = "192.0.2.0/24";

/** What Linkerd's chart needs for `linkerd check` to pass on a sandbox. */
export const SANDBOX_CHART_VALUES = { clusterNetworks: `${POD_RANGE},${SERVICE_RANGE}` };

/** Addresses repeat after 254 pods. */
export function podAddress(index: number): string {
  return POD_RANGE.replace("0/24", String((index % 254) + 1));
}

export const freePort = (): Promise<number> => getPort({ host: "127.0.0.1" });
