/** Puts the objects that a chart makes in the place of the resource that installs it. */
import { type Finding, type Subject, unchecked } from "../finding";
import { type Declaration, mergeObjects, type StackObject } from "../stack/objects";
import { isLinkerdObject, isNamedLikeConfig } from "../stack/recognise";
import { subjectOf } from "../stack/resources";
import { applicationSetUses, applicationUses } from "./argo";
import { type ControlPlane, controlPlanesIn } from "./control-plane";
import { extensionChart } from "./extensions";
import { helmReleaseUses, kustomizationUses } from "./flux";
import { chartDeclarations } from "./objects";
import { installsByOtherMeans } from "./other-tools";
import { releaseUse } from "./release";
import { type ChartUse, resourceOf, type Surroundings } from "./use";
import { NOT_KNOWN_YET } from "./values";

const READERS = new Map<string, (object: StackObject, stack: Surroundings) => ChartUse[]>([
  ["helm.sh Release", (object, stack) => [releaseUse(resourceOf(object), stack)]],
  ["helm.toolkit.fluxcd.io HelmRelease", helmReleaseUses],
  ["kustomize.toolkit.fluxcd.io Kustomization", kustomizationUses],
  ["argoproj.io Application", applicationUses],
  ["argoproj.io ApplicationSet", applicationSetUses],
]);

/** Whether a resource of this kind may install Linkerd without showing its objects. */
export function isInstaller(kind: string, group: string | undefined, body: unknown): boolean {
  // A HelmChart of Flux's only fetches a chart.
  const isSource = group === "source.toolkit.fluxcd.io";
  return READERS.has(`${group} ${kind}`) || (!isSource && installsByOtherMeans(kind, group, body));
}

export interface Expansion {
  /** By the cluster that they go to: undefined for that of the installers themselves. */
  readonly declarations: Map<string | undefined, Declaration[]>;
  /** What cannot be seen. */
  readonly findings: Finding[];
}

/** `others` are the cluster's plain objects. */
export function expand(
  installers: readonly Declaration[],
  others: readonly Declaration[],
  stack: Surroundings,
): Expansion {
  const declarations: Expansion["declarations"] = new Map();
  const findings: Finding[] = [];
  const add = ({ destination }: ChartUse, more: readonly Declaration[]): unknown =>
    declarations.set(destination, [...(declarations.get(destination) ?? []), ...more]);
  const planes: [ChartUse, ControlPlane][] = [];

  for (const object of mergeObjects(installers, true)) {
    const { group, resource } = [...object.owners, ...object.patches][0]!;
    const reader = READERS.get(`${group} ${object.kind}`);
    if (!reader) findings.push(suspect(group ? object : subjectOf(resource)));
    for (const read of reader?.(object, stack) ?? []) {
      const owned = object.owners.length > 0;
      const use = owned ? read : { ...read, layers: [{ hidden: "the object that it patches" }, ...read.layers] };
      const found = controlPlanesIn(use);
      if (found === "suspect") findings.push(suspect(use.subject));
      else planes.push(...found.map((plane): [ChartUse, ControlPlane] => [use, plane]));
      const extension = extensionChart(use);
      findings.push(...extension.findings);
      add(use, [...namespaceOf(use), ...extension.declarations]);
    }
  }
  // A guess yields to a control plane that is certain, since a cluster has only one.
  for (const [use, plane] of planes.sort(([, a], [, b]) => Number(a.isGuess) - Number(b.isGuess))) {
    const present = [...(use.destination ? [] : others), ...(declarations.get(use.destination) ?? [])];
    if (plane.isGuess && present.some(isOfControlPlane)) {
      findings.push(suspect(use.subject));
    } else {
      add(use, chartDeclarations(use, plane));
      findings.push(...unseen(use, plane));
    }
  }
  return { declarations, findings };
}

function isOfControlPlane({ kind, body, isPatch }: Declaration): boolean {
  const isCentral = isNamedLikeConfig(kind, body) || kind === "Deployment" || kind.endsWith("WebhookConfiguration");
  return isCentral && !isPatch && isLinkerdObject(kind, body);
}

/** Argo CD can label the namespace of any Application. */
function namespaceOf({ resource, subject, namespace, namespaceLabels: labels }: ChartUse): Declaration[] {
  const body = { metadata: { name: namespace, labels } };
  return labels ? [{ resource, kind: "Namespace", body, isPatch: true, via: subject.title }] : [];
}

function suspect(subject: Subject): Finding {
  const advice = "If it does, run `linkerd check` after it; if it does not, waive this.";
  return unchecked(subject, `may install Linkerd's control plane, in a way that no policy can read. ${advice}`);
}

function* unseen({ subject, rewrites }: ChartUse, { hidden }: ControlPlane): Iterable<Finding> {
  if (rewrites) yield unchecked(subject, "has a post-renderer, whose changes no policy sees.");
  if (hidden.includes(NOT_KNOWN_YET)) yield unchecked(subject, `has ${NOT_KNOWN_YET}.`);
  const sources = hidden.filter((source) => source !== NOT_KNOWN_YET).join(" and ");
  if (sources) {
    yield unchecked(subject, `takes values from ${sources}. The packs judged only the values that this stack shows.`);
  }
}
