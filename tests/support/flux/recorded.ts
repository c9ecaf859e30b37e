/**
 * The stages that Flux's real controllers leave unapplied or unhealthy, for a mesh with every part, in a cluster with one
 * fault. The soak `flux` holds this to Flux, and a unit test holds the model to this.
 */
export const HELD_UP = {
  "the control plane cannot start": [
    "alerts",
    "extension-webhooks",
    "extensions",
    "links",
    "mesh",
    "mesh-webhooks",
    "workloads",
  ],
  "there is no Prometheus Operator": ["alerts"],
};
