/** One run of a pack: it keeps the resources that bear on Linkerd as they arrive, and applies the rules to them. */
import type { PolicyResource, ResourceValidationArgs } from "@pulumi/policy";
import { isTlsResource } from "./certificates/planned";
import { chartReader } from "./charts/local";
import { onlyCountsAtTheEnd } from "./extensions/recognise";
import { Site } from "./extensions/site";
import { qualified } from "./qualified";
import { type Finding, unchecked } from "./finding";
import type { Rule } from "./rule";
import { DEFAULT_SETTINGS, type Settings } from "./settings";
import { type Clusters, clustersOf, type Kept, roleOf, toKept } from "./stack/cluster";
import { FLUX_EXPORT, hasUnknownArgs, MESH, promisedDeclarations } from "./stack/components";
import { Graph } from "./stack/graph";
import { hiddenParts, omittedFrom } from "./stack/hidden";
import { installsOf, type View } from "./stack/install";
import { declarationOf, exportedDeclarations, type StackObject } from "./stack/objects";
import { isInUsualPlace } from "./stack/placement";
import {
  COMPONENT_PREFIX,
  copyResource,
  kubernetesKind,
  RELEASE,
  type Resource,
  type SdkResource,
} from "./stack/resources";
import { listAt } from "./stack/unknown";
import { WorkloadReview } from "./workloads/review";

export interface Host {
  now(): Date;
  isPreview(): boolean;
  /** Without the program's folder, only a chart with an absolute path is read. */
  programFolder?(): string | undefined;
}

export interface RuleFinding extends Finding {
  /** Undefined where a part of the stack is hidden from all rules. */
  readonly rule?: Rule;
  /** The cluster, export or component that it is about. */
  readonly scope?: string;
  /** For what only this preview cannot check: the unknown that it shares with other such findings. */
  readonly awaits?: string;
}

export class Review {
  settings: Settings = DEFAULT_SETTINGS;
  private readonly parents = new Map<string, string | undefined>();
  private readonly components = new Map<string, Resource>();
  /** By cluster, then by URN. */
  private readonly clusters = new Map<string, Map<string, Kept>>();
  /** The objects that an installer of Linkerd refers to, which may arrive after it. */
  private readonly wanted = new Set<string>();
  /** Installers that showed no sign of Linkerd on arrival. They are read again only with the whole stack. */
  private readonly bystanders = new Set<string>();
  private readonly readChart = chartReader(() => this.host.programFolder?.());
  private readonly workloads: WorkloadReview;
  private readonly reported = new Set<string>();

  constructor(
    private readonly rules: readonly Rule[],
    private readonly host: Host,
  ) {
    this.workloads = new WorkloadReview(rules);
  }

  /** What this resource decides, alone or with those before it. It has not been applied yet. */
  resource(args: ResourceValidationArgs): RuleFinding[] {
    return [...this.workloads.take(args), ...this.ofLinkerd(args)];
  }

  private ofLinkerd(args: ResourceValidationArgs): RuleFinding[] {
    const resource = this.keep(args, args.opts.parent);
    if (!resource) return [];
    let findings: RuleFinding[];
    if (resource.type === FLUX_EXPORT) findings = this.judgeExport(resource);
    else if (this.components.has(resource.urn)) findings = this.judgeArgs(resource);
    else findings = this.bearsOnLinkerd(resource) ? this.judgeCluster(resource.cluster) : [];
    return findings.filter((finding) => !finding.unchecked && this.isNew(finding));
  }

  /** What only the whole stack decides, and what could not be checked. */
  stack(resources: readonly PolicyResource[]): RuleFinding[] {
    const unseen = resources
      .filter(({ urn }) => !this.parents.has(urn))
      .flatMap((resource) => this.workloads.take(resource));
    for (const resource of resources) {
      // Where the engine has not shown a resource's inputs, its outputs have to do.
      if (!this.parents.has(resource.urn)) this.keep(resource, resource.parent?.urn);
      // A component's args can be hidden from the engine, and then only what it publishes is left.
      const component = this.components.get(resource.urn);
      if (component) Object.assign(component.props, { ...copyResource(resource).props, ...component.props });
    }
    const graph = new Graph(resources);
    const exports = [...this.components.values()].filter(({ type }) => type === FLUX_EXPORT);
    const kept = [...this.clusters.values()].flatMap((cluster) =>
      [...cluster.values()].map(({ resource }) => resource),
    );
    return [
      ...[...this.clusters.keys()].flatMap((cluster) => this.judgeCluster(cluster, graph)),
      ...exports.flatMap((resource) => this.judgeExport(resource, graph)),
      ...hiddenParts(exports, graph),
      ...unseen,
      ...this.workloads.stack(),
    ]
      .filter((finding) => this.isNew(finding))
      .map((finding) => (finding.unchecked ? { ...finding, awaits: this.awaitedBy(finding, kept) } : finding));
  }

  private awaitedBy({ urn, scope }: RuleFinding, kept: readonly Resource[]): string | undefined {
    // A chart shows a policy no provider.
    if (kept.some(({ cluster, isClusterKnown }) => !isClusterKnown && (scope ?? cluster) === cluster))
      return "The cluster";
    const owner = this.componentsOf(urn).at(-1);
    return owner && hasUnknownArgs(owner) ? `An arg of "${owner.name}"` : undefined;
  }

  /** Returns the resource if it is kept. */
  private keep(args: SdkResource, parent: string | undefined): Resource | undefined {
    const { urn, type, props } = args;
    this.parents.set(urn, parent);
    if (type.startsWith(COMPONENT_PREFIX)) return this.components.set(urn, copyResource(args)).get(urn);
    const role = roleOf({ kind: type, ...kubernetesKind(type), body: props });
    if (!role) return undefined;
    const resource = copyResource(args);
    const cluster = this.clusters.get(resource.cluster) ?? new Map<string, Kept>();
    this.clusters.set(resource.cluster, cluster.set(urn, toKept(declarationOf(resource), role)));
    return resource;
  }

  /** Whether this resource can change a verdict, so that its cluster has to be judged again. */
  private bearsOnLinkerd({ urn, cluster }: Resource): boolean {
    const all = this.clusters.get(cluster)!;
    const kept = all.get(urn)!;
    if (kept.role === "source") return this.wanted.has(kept.id);
    if (kept.role === "context" && onlyCountsAtTheEnd(kept)) return false;
    if (kept.role !== "installer")
      return kept.role === "linkerd" || !["Namespace", "PodDisruptionBudget"].includes(kept.kind);
    const alone = [...all.values()].filter((other) => other === kept || other.role === "source");
    const { objects, findings, wanted } = this.clustersOf(alone, false);
    const bears = kept.isPatch || findings.length > 0 || [...objects.values()].some((made) => made.length > 0);
    if (bears) wanted.forEach((id) => this.wanted.add(id));
    else this.bystanders.add(urn);
    return bears;
  }

  /** Without a graph, more resources are still to come. */
  private judgeCluster(cluster: string, graph?: Graph): RuleFinding[] {
    const kept = [...this.clusters.get(cluster)!.values()].filter(
      ({ resource }) => graph || !this.bystanders.has(resource.urn),
    );
    const otherClusters = (): StackObject[] =>
      [...this.clusters]
        .filter(([other]) => other !== cluster)
        .flatMap(([, all]) => this.clustersOf([...all.values()], true, graph).objects.get(undefined) ?? []);
    return this.judge(cluster, kept, { complete: graph !== undefined, graph, otherClusters });
  }

  private clustersOf(kept: readonly Kept[], complete: boolean, graph?: Graph): Clusters {
    const isPreview = this.host.isPreview();
    // In a preview, only the graph tells which values a Release lacks for being unknown. Nothing is applied meanwhile.
    const ready = isPreview && !graph ? kept.filter(({ resource }) => resource.type !== RELEASE) : kept;
    return clustersOf(ready, complete, {
      omittedFrom: (release) => (isPreview && graph ? omittedFrom(release, graph) : "none"),
      outputsOf: ({ urn }) => graph?.find(urn)?.props,
      readChart: this.readChart,
    });
  }

  private judgeExport(resource: Resource, graph?: Graph): RuleFinding[] {
    const meshes = [...this.components.values()].filter(({ type }) => type === MESH);
    const manifests = exportedDeclarations(resource, listAt(resource.props, "manifests"));
    // An export stands beside the Mesh whose objects it holds, and its manifests carry no dependencies.
    return this.judge(
      resource.urn,
      manifests.map((one) => toKept(one)),
      {
        graph,
        componentsOf: () => (meshes.length === 1 ? meshes : []),
        sourcesOf: () => graph?.resources.filter(isTlsResource) ?? [],
      },
    );
  }

  private judgeArgs(component: Resource): RuleFinding[] {
    const promised = promisedDeclarations(component).map((one) => toKept(one));
    return this.judge(component.urn, promised, {}).filter(({ rule }) => rule?.judgesArgs);
  }

  private judge(scope: string, kept: readonly Kept[], sight: Partial<View>): RuleFinding[] {
    const view: View = {
      complete: true,
      settings: this.settings,
      now: this.host.now(),
      componentsOf: (urn) => this.componentsOf(urn),
      sourcesOf: (urn) => sight.graph?.sourcesOf(urn) ?? [],
      ...sight,
    };
    const { objects, findings } = this.clustersOf(kept, view.complete, view.graph);
    const judged = [...objects].flatMap(([destination, cluster]) =>
      this.judgeObjects(cluster, { ...view, isRemote: destination !== undefined }),
    );
    return [...judged, ...findings].map((finding) => ({ ...finding, scope }));
  }

  private judgeObjects(cluster: readonly StackObject[], view: View): RuleFinding[] {
    const installs = installsOf(cluster, view);
    const site = new Site(cluster, installs, view);
    const unclaimed = cluster.filter(
      (object) => isInUsualPlace(object) && !installs.some((one) => one.linkerdConfig === object),
    );
    return [
      ...installs.flatMap((install) =>
        this.rules
          .flatMap((rule) =>
            [...(rule.check?.(install) ?? [])].map((finding) => ({ ...qualified(finding, cluster), rule })),
          )
          // A chart whose values cannot all be seen gets one finding for that, in place of an undecided one from each rule.
          .filter(({ unchecked, urn }) => !(unchecked && install.isPartial && urn === install.linkerdConfig?.urn)),
      ),
      ...this.rules.flatMap((rule) =>
        [...(rule.checkExtensions?.(site) ?? [])].map((finding) => ({ ...qualified(finding, cluster), rule })),
      ),
      ...unclaimed.map((object) => unchecked(object, "has Linkerd's name and namespace, and none of its values.")),
    ];
  }

  private componentsOf(urn: string | undefined): Resource[] {
    if (urn === undefined) return [];
    const component = this.components.get(urn);
    return [...(component ? [component] : []), ...this.componentsOf(this.parents.get(urn))];
  }

  /** Rules run many times over the same objects, and a component's children repeat what its args showed. */
  private isNew({ rule, scope, urn, id, message, hint }: RuleFinding): boolean {
    const key = [rule?.name, scope ?? urn, message].join();
    const cause = (component: string): string => [rule?.name, component, id, hint].join();
    const around = this.componentsOf(this.parents.get(urn));
    if (this.reported.has(key) || around.some((component) => this.reported.has(cause(component.urn)))) return false;
    this.reported.add(key);
    if (this.components.has(urn)) this.reported.add(cause(urn));
    return true;
  }
}
