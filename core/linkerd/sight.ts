/** A running mesh as the command has read it, whoever installed it. It holds no key. */
import type { Manifest } from "../kubernetes/manifest";
import type { MeshedPod, Standard } from "../rotation/staleness";
import type { LiveTrust } from "../rotation/step";
import type { Server } from "./catalogue";
import type { Injection } from "./injection";

/** What is read of the values in `linkerd-config`. */
export interface ChartValues {
  readonly linkerdVersion?: string;
  readonly clusterNetworks?: string;
  readonly identityTrustDomain?: string;
  readonly identityTrustAnchorsPEM?: string;
  readonly identity?: {
    readonly serviceAccountTokenProjection?: boolean;
    readonly issuer?: { readonly scheme?: string };
  };
  readonly proxy?: { readonly image?: { readonly version?: string } };
}

export interface WebhookSight extends LiveTrust {
  readonly server: Server;
  readonly configuration: Manifest;
}

export interface Sight extends Standard {
  /** Undefined without `linkerd-config`. */
  readonly values?: ChartValues;
  /** Each webhook that is configured, and tap. */
  readonly webhooks: readonly WebhookSight[];
  readonly injection: Injection;
  readonly pods: readonly MeshedPod[];
  /** Whether something went unread, so that what is missing here may be in the cluster. */
  readonly isPartial: boolean;
}
