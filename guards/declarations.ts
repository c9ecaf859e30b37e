/** What components tell the guards that they are about to do. Nothing here waits for the guards' verdict. */
import type { Installed, RemoteReading } from "../cluster/link-ends";
import type { Survey } from "../cluster/survey";
import type { MeshedNamespaceSettings } from "../core/access/settings";
import type { Settings } from "../core/args/defaults";
import type { ArgPath } from "../core/args/paths";
import type { Manifest, ObjectRef } from "../core/kubernetes/manifest";
import type { ChartRelease } from "../core/linkerd/chart-source";
import type { ExtensionId } from "../core/linkerd/extensions";
import type { LinkSettings, Remote } from "../core/linkerd/link";
import type { Values } from "../core/linkerd/values/tree";
import type { IssuerRef } from "../core/pki/cert-manager";
import type { Purpose } from "../core/pki/chain-faults";
import type { Supplied } from "../core/pki/supplied";
import type { Certificate } from "../core/pki/x509";
import type { Problem } from "../core/problems";
import type { Root, WantedTrust } from "../core/rotation/step";
import type { TrustKind } from "../core/rotation/words";

export type Kind = keyof Declarations;

export interface Declarations {
  component: {
    readonly name: string;
    readonly isExport: boolean;
    /** Whether the component has the option `retainOnDelete`, which hands its objects over. */
    readonly retains: boolean;
    readonly isProtected: boolean;
    readonly hasDependencies: boolean;
    /** Whether the component makes its children after its constructor, once its args have arrived. */
    readonly isLate: boolean;
  };
  /** A new resource that others need. `fault` says why it has no value, if it has none. */
  needed: { readonly name: string; readonly fault: Promise<string | undefined> };
  /** The engine is about to create this resource. `object` is left out for a key, or another resource that has none. */
  creation: { readonly name: string; readonly type: string; readonly object?: ObjectRef };

  /** An object that the component owns. Of a chart's objects, one stands for all. */
  object: {
    readonly object: ObjectRef & { readonly type?: unknown };
    readonly adopt: boolean;
    readonly ifTaken?: string;
  };
  /** A Secret or ConfigMap that the component fills. */
  data: { readonly object: ObjectRef };
  /** The component has a patch, which needs server-side apply. */
  patch: object;
  /** An object of a kind that the product named in `provider` brings. */
  customKind: { readonly apiVersion: string; readonly kind: string; readonly path: string; readonly provider: string };
  /** A namespace that gets the exemption label. `isFromOutput` says that another resource gave its name. */
  exemption: { readonly namespace: string; readonly force: boolean; readonly isFromOutput: boolean };
  /** Linkerd's namespace or an extension's, under `createNamespace: false`. `path` is where that arg stands. */
  borrowedNamespace: Readonly<Record<"namespace" | "path", string>>;
  overlay: { readonly objects: readonly Manifest[]; readonly skipIfNotServed: readonly string[] };
  /** What an export would write in clear, if `isSecret`. */
  exported: { readonly path: string; readonly isSecret: boolean; readonly why: string };

  mesh: Settings;
  /** The settings of a `Mesh`, or of a `ControlPlane` alone. */
  install: Settings;
  /** The settings of `AdmissionWebhooks` alone. */
  webhooks: Settings;
  /** A folder of charts in which no chart has one of `names` unpacked. `archives` are its archives of that chart. */
  chartFolder: Record<"folder" | "name", string> & { readonly path: ArgPath; readonly archives: readonly string[] };
  charts: {
    readonly settings: Settings;
    readonly release: ChartRelease;
    /** Changes whenever the chart of the CRDs may have. Undefined if only a rendering can tell. */
    readonly crdsFingerprint?: string;
    /** The same for the control plane, with its values and the webhooks that replace its own. */
    readonly fingerprint?: string;
    renderCrds(gatewayApi: boolean): Promise<Manifest[]>;
    renderControlPlane(): Promise<Manifest[]>;
  };
  /** `name` is that of the extension's component. */
  extension: {
    readonly settings: Settings;
    readonly id: ExtensionId;
    readonly name: string;
    readonly release: ChartRelease;
    render(): Promise<Manifest[]>;
  };
  /** The user's values for a chart, at `path` in the args. `own` are those in the chart's file, if that is at hand. */
  values: Readonly<Record<"path" | "chart", string>> & {
    readonly values: Values;
    readonly own?: Values;
    /** With these in place of the user's. Left out for a chart that is installed elsewhere. */
    readonly render?: (values: Values) => Promise<Manifest[]>;
  };
  /** The settings of a component with `adopt`. */
  adoption: Settings;

  /** `path` is where the set stands in the args. */
  roots: { readonly path: string; readonly set: Promise<RootSetReading> };
  /** A set of roots that no cluster can be asked about. `prefix` begins the names of its resources. */
  rootRecord: {
    readonly prefix: string;
    readonly lineage: Promise<string>;
    readonly set: Promise<RootSetReading>;
    readonly retiring: readonly string[];
    /** Whether the set is an exported mesh's, and not one that meshes elsewhere take and check. */
    readonly isInUse: boolean;
  };
  /** A set of roots in its role. */
  trust: {
    readonly kind: TrustKind;
    readonly settings: Settings;
    readonly set: Promise<RootSetReading>;
    survey(): Promise<Survey>;
  };
  /** A certificate for `dnsName` that is to be issued under `signer`. */
  signing: Record<"path" | "dnsName", string> & {
    readonly purpose: Purpose;
    readonly signer: Promise<RootReading>;
    /** Whether an intermediate for cert-manager comes between the signer and an identity issuer. */
    readonly isDelegated?: boolean;
  };
  /** A supplied certificate and key, or a bundle. */
  pem: { readonly path: string; readonly isBundle?: boolean; readonly supplied: Promise<Supplied> };
  certificate: {
    readonly path: string;
    readonly supplied: Promise<Supplied>;
    readonly signer: Promise<RootReading>;
    /** The `IssuerRequest` that made its key. */
    readonly request: Promise<Renewal | undefined>;
    judge(file: readonly Certificate[], signer?: Certificate): Problem[];
  };
  /** One of cert-manager's Certificates, under an issuer of the user's. */
  issuerRef: { readonly path: string; readonly certificate: Manifest; readonly ref: IssuerRef };

  meshedNamespace: MeshedNamespaceSettings;
  /** The Server of the access policy `name`. */
  server: { readonly name: string; readonly server: Manifest };

  linkName: { readonly name: string; readonly clusterName: string };
  link: { readonly settings: LinkSettings; readonly ends: LinkEnds };
}

export interface RootReading extends Root {
  /** For a generated root: its key in the state, and the lifetime that the args ask for. */
  readonly generated?: { readonly keyPem?: string; readonly validityHours?: number };
  /** For a supplied root: what is wrong with it, and the certificate that its name has had so far. */
  readonly supplied?: { readonly problems: readonly Problem[]; readonly pinned?: Certificate };
}

export interface RootSetReading extends WantedTrust {
  readonly roots: readonly RootReading[];
  readonly signer: RootReading;
}

/** When an `IssuerRequest` makes its next key. */
export interface Renewal {
  readonly name: string;
  readonly renewsAt: Date;
  readonly earlyRenewalHours: number;
}

/** What could be read of a link's two clusters. */
export interface LinkEnds {
  readonly here?: Installed;
  /** Undefined in a preview that does not know the remote cluster. */
  readonly there?: RemoteReading;
  /** What the remote cluster gave the last update. */
  readonly last?: Remote;
  /** For an export: this cluster's trust anchors, as the args give them. Undefined while they are unknown. */
  readonly anchors?: readonly Certificate[] | "not given";
}
