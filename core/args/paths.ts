import type { AccessSettings, MeshedNamespaceSettings } from "../access/settings";
import type { WebhookId } from "../linkerd/catalogue";
import type { LinkSettings } from "../linkerd/link";
import type { OverlayChanges } from "../overlay/types";
import type { Lifetime } from "../pki/lifetimes";
import type { ControlPlaneSettings, RootSettings, Settings } from "./defaults";

type Name =
  | keyof (Settings &
      ControlPlaneSettings &
      RootSettings &
      Settings["exemption"] &
      LinkSettings &
      LinkSettings["selectors"])
  | keyof (AccessSettings & MeshedNamespaceSettings)
  | WebhookId
  | "commonName"
  | "linkerdNamespace"
  | "controlPlaneValues"
  | keyof (OverlayChanges & Lifetime);

/** An arg, or a part of one. It is named without its group, as the parts have it: `values`, not `controlPlane.values`. */
export type ArgPath = Name | `${Name}.${string}`;
