/** One installation of Linkerd, as far as the stack shows it. This is what every rule judges. */
import type { PolicyResource } from "@pulumi/policy";
import type { Webhook } from "../../core/linkerd/catalogue";
import * as names from "../../core/linkerd/names";
import { compareVersions, type LinkerdVersion, parseVersion } from "../../core/linkerd/version";
import type { Settings } from "../settings";
import { awaitsArg, declaredVersion, takesHighAvailability } from "./components";
import type { Graph } from "./graph";
import { readConfig } from "./linkerd-config";
import { type StackObject, UNKNOWN_NAME } from "./objects";
import { homeOf } from "./placement";
import { isLinkerdObject, isLookalike, webhookServedBy } from "./recognise";
import type { Resource } from "./resources";
import { at, type Fields, listAt, textAt, UNKNOWN, type Unknown } from "./unknown";

/** How much of the stack can be seen, and what to judge it by. */
export interface View {
  /** False while resources are still arriving. An object that is absent may then yet come. */
  readonly complete: boolean;
  /** The objects go to a cluster that only Flux or Argo CD reaches. The stack tells nothing of what else is there. */
  readonly isRemote?: boolean;
  readonly graph?: Graph;
  readonly settings: Settings;
  readonly now: Date;
  /** The objects that the stack puts in its other clusters. */
  otherClusters?(): readonly StackObject[];
  /** This package's components around a resource. */
  componentsOf(urn: string): Resource[];
  /** The resources whose outputs may go into the objects that a resource declares. */
  sourcesOf(urn: string): readonly PolicyResource[];
}

export interface Configuration {
  readonly webhook: Webhook;
  readonly object: StackObject;
  readonly entries: readonly unknown[];
}

const FIRST_MINOR_WITH_HA_FLAG = 14;
const APP_VERSION_LABEL = "app.kubernetes.io/version";

export class Install {
  readonly configurations: readonly Configuration[];
  readonly components: readonly Resource[];
  readonly linkerdConfig: StackObject | undefined;
  /** The chart's values, from `linkerd-config`. */
  readonly values: Fields | Unknown | undefined;

  constructor(
    readonly namespace: string,
    /** Linkerd's own objects. */
    readonly objects: readonly StackObject[],
    /** Linkerd's objects, and whatever else the stack has in the same cluster. */
    readonly cluster: readonly StackObject[],
    readonly view: View,
  ) {
    this.configurations = objects.flatMap((object) => {
      const webhook = webhookServedBy(object.kind, object.body);
      return webhook ? [{ webhook, object, entries: listAt(object.body, "webhooks") }] : [];
    });
    this.components = [...new Set(objects.flatMap(({ urn }) => view.componentsOf(urn)))];
    this.linkerdConfig = this.find("ConfigMap", names.LINKERD_CONFIG_MAP);
    this.values = readConfig(this.linkerdConfig?.data);
  }

  find(kind: string, name: string): StackObject | undefined {
    return this.objects.find((object) => object.kind === kind && object.name === name);
  }

  namespaceObject(name: string): StackObject | undefined {
    return this.cluster.find((object) => object.kind === "Namespace" && object.name === name);
  }

  configurationsOf(webhook: Webhook): Configuration[] {
    return this.configurations.filter((configuration) => configuration.webhook === webhook);
  }

  get deployments(): StackObject[] {
    return names.CONTROL_PLANE_DEPLOYMENTS.flatMap((name) => this.find("Deployment", name) ?? []);
  }

  /** Whether Linkerd runs in this namespace. If not, it may hold only originals or copies of Linkerd's objects. */
  get isSettled(): boolean {
    const signs = [this.deployments, this.configurations, this.components];
    return this.namespace === names.DEFAULT_NAMESPACE || signs.some(({ length }) => length > 0);
  }

  /** Whether it has a control plane or a webhook, which need the other objects beside them. */
  get isServing(): boolean {
    return this.linkerdConfig !== undefined || this.configurations.length > 0;
  }

  /** Whether its objects are worked out from a chart's values. */
  get isChart(): boolean {
    return this.linkerdConfig?.owners.some(({ chart }) => chart) ?? false;
  }

  /** Whether some of those values cannot be seen. */
  get isPartial(): boolean {
    return this.linkerdConfig?.owners.some(({ chart }) => chart?.isPartial) ?? false;
  }

  /** Whether one of this package's components has this arg unknown. Its objects then show a stand-in for it. */
  awaits(...path: string[]): boolean {
    return this.components.some((component) => awaitsArg(component, path));
  }

  /** The oldest that the stack or the settings name, since older versions ask for more. */
  get version(): LinkerdVersion | undefined {
    const createdBy = this.objects.map(({ body }) => textAt(body, "metadata", "annotations", "linkerd.io/created-by"));
    const oldest = (texts: (string | undefined)[]): LinkerdVersion | undefined =>
      texts.flatMap((text) => parseVersion(text ?? "") ?? []).sort(compareVersions)[0];
    const named = oldest([
      textAt(this.values, "linkerdVersion"),
      ...createdBy.map((text) => text?.split(" ").at(-1)),
      ...this.components.map(declaredVersion),
      this.view.settings.linkerdVersion,
    ]);
    return named ?? oldest(this.deployments.map(({ body }) => textAt(body, "metadata", "labels", APP_VERSION_LABEL)));
  }

  /** Empty where the stack does not show the trust domain. */
  get proxyNames(): string[] {
    const given = [at(this.values, "identityTrustDomain"), ...this.components.map(({ props }) => props.trustDomain)];
    const usual = this.values ? (at(this.values, "clusterDomain") ?? names.DEFAULT_TRUST_DOMAIN) : undefined;
    const domain = given.find(Boolean) ?? usual;
    const isSeen = typeof domain === "string" && this.namespace !== UNKNOWN_NAME && !this.awaits("trustDomain");
    return isSeen ? names.proxyNames(this.namespace, domain) : [];
  }

  get highAvailability(): boolean | Unknown {
    const declared = this.components.filter(takesHighAvailability).map(({ props }) => props.highAvailability);
    const flag = at(this.values, "highAvailability");
    if ([this.view.settings.highAvailability, flag, ...declared].includes(true)) return true;
    if (declared.length > 0) return declared.includes(UNKNOWN) ? UNKNOWN : false;
    // Older HA values carry no flag. They alone fail closed.
    const predatesFlag = (this.version?.minor ?? Infinity) < FIRST_MINOR_WITH_HA_FLAG;
    if (predatesFlag && at(this.values, "webhookFailurePolicy") === "Fail") return true;
    return flag === UNKNOWN ? UNKNOWN : false;
  }
}

/** The installations among one cluster's objects: one for each control-plane namespace. */
export function installsOf(cluster: readonly StackObject[], view: View): Install[] {
  const certain = cluster.filter(({ kind, body }) => isLinkerdObject(kind, body));
  const homes = new Map(certain.map((object) => [object, homeOf(object, certain, view.complete)]));
  const namespaces = [...new Set(homes.values())].filter((namespace) => namespace !== undefined);
  if (certain.length > 0 && namespaces.length === 0) namespaces.push(names.DEFAULT_NAMESPACE);
  const installs = namespaces.map((namespace) => {
    const own = certain.filter((object) => (homes.get(object) ?? namespaces[0]) === namespace);
    const install = new Install(namespace, own, cluster, view);
    const joins = (object: StackObject): boolean =>
      object.namespace === namespace && !homes.has(object) && isLookalike(object.kind, object.body);
    return install.isSettled ? new Install(namespace, [...own, ...cluster.filter(joins)], cluster, view) : install;
  });
  // Beside a control plane, other namespaces hold originals, copies or strays. It reports the strays that it lacks.
  const hasPlane = view.complete && installs.some(({ isServing }) => isServing);
  return installs.filter(({ isServing, isSettled }) => !hasPlane || isServing || isSettled);
}
