/** One run of a pack: it keeps the resources that bear on Linkerd as they arrive, and applies the rules to them. */
import type { PolicyResource, ResourceValidationArgs } from "@pulumi/policy";
import { isTlsResource } from "./certificates/planned";
import type { Finding, Rule } from "./rule";
import { DEFAULT_SETTINGS, type Settings } from "./settings";
import { FLUX_EXPORT, hasUnknownArgs, MESH, promisedDeclarations } from "./stack/components";
import { Graph } from "./stack/graph";
import { hiddenParts, omittedFrom } from "./stack/hidden";
import { installsOf, type View } from "./stack/install";
import { type Declaration, declarationOf, exportedDeclarations } from "./stack/objects";
import { releaseDeclarations } from "./stack/release";
import { COMPONENT_PREFIX, copyResource, RELEASE, relevance, type Resource } from "./stack/resources";
import { listAt } from "./stack/unknown";

export interface Host {
  now(): Date;
  isPreview(): boolean;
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
  private readonly clusters = new Map<string, Map<string, Resource>>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly rules: readonly Rule[],
    private readonly host: Host,
  ) {}

  /** What this resource decides, alone or with those before it. It has not been applied yet. */
  resource(args: ResourceValidationArgs): RuleFinding[] {
    const resource = this.keep(args, args.opts.parent);
    if (!resource) return [];
    let findings: RuleFinding[];
    if (resource.type === FLUX_EXPORT) findings = this.judgeExport(resource);
    else if (this.components.has(resource.urn)) findings = this.judgeArgs(resource);
    else findings = this.judgeCluster(resource.cluster);
    return findings.filter((finding) => !finding.unchecked && this.isNew(finding));
  }

  /** What only the whole stack decides, and what could not be checked. */
  stack(resources: readonly PolicyResource[]): RuleFinding[] {
    for (const resource of resources) {
      // Where the engine has not shown a resource's inputs, its outputs have to do.
      if (!this.parents.has(resource.urn)) this.keep(resource, resource.parent?.urn);
      // A component's args can be hidden from the engine, and then only what it publishes is left.
      const component = this.components.get(resource.urn);
      if (component) Object.assign(component.props, { ...copyResource(resource).props, ...component.props });
    }
    const graph = new Graph(resources);
    const exports = [...this.components.values()].filter(({ type }) => type === FLUX_EXPORT);
    const kept = [...this.clusters.values()].flatMap((cluster) => [...cluster.values()]);
    return [
      ...[...this.clusters.keys()].flatMap((cluster) => this.judgeCluster(cluster, graph)),
      ...exports.flatMap((resource) => this.judgeExport(resource, graph)),
      ...hiddenParts([...kept, ...exports], graph, this.host.isPreview()),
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

  /** Returns the resource if it is one of Linkerd's. */
  private keep(args: ResourceValidationArgs | PolicyResource, parent: string | undefined): Resource | undefined {
    this.parents.set(args.urn, parent);
    const role = relevance(args);
    if (!role) return undefined;
    const resource = copyResource(args);
    const { urn, type, cluster } = resource;
    if (type.startsWith(COMPONENT_PREFIX)) this.components.set(urn, resource);
    else this.clusters.set(cluster, (this.clusters.get(cluster) ?? new Map<string, Resource>()).set(urn, resource));
    return role === "linkerd" ? resource : undefined;
  }

  /** Without a graph, more resources are still to come. */
  private judgeCluster(cluster: string, graph?: Graph): RuleFinding[] {
    const declarations = [...this.clusters.get(cluster)!.values()].flatMap((resource) => {
      if (resource.type !== RELEASE) return declarationOf(resource);
      if (!this.host.isPreview()) return releaseDeclarations(resource, "none");
      return releaseDeclarations(resource, graph ? omittedFrom(resource, graph) : "any");
    });
    return this.judge(cluster, declarations, { complete: graph !== undefined, graph });
  }

  private judgeExport(resource: Resource, graph?: Graph): RuleFinding[] {
    const meshes = [...this.components.values()].filter(({ type }) => type === MESH);
    // An export stands beside the Mesh whose objects it holds, and its manifests carry no dependencies.
    return this.judge(resource.urn, exportedDeclarations(resource, listAt(resource.props, "manifests")), {
      graph,
      componentsOf: () => (meshes.length === 1 ? meshes : []),
      sourcesOf: () => graph?.resources.filter(isTlsResource) ?? [],
    });
  }

  private judgeArgs(component: Resource): RuleFinding[] {
    return this.judge(component.urn, promisedDeclarations(component), {}).filter(({ rule }) => rule?.judgesArgs);
  }

  private judge(scope: string, declarations: readonly Declaration[], sight: Partial<View>): RuleFinding[] {
    const view: View = {
      complete: true,
      settings: this.settings,
      now: this.host.now(),
      componentsOf: (urn) => this.componentsOf(urn),
      sourcesOf: (urn) => sight.graph?.sourcesOf(urn) ?? [],
      ...sight,
    };
    return installsOf(declarations, view).flatMap((install) =>
      this.rules.flatMap((rule) => [...rule.check(install)].map((finding) => ({ ...finding, rule, scope }))),
    );
  }

  private componentsOf(urn: string | undefined): Resource[] {
    if (urn === undefined) return [];
    const component = this.components.get(urn);
    return [...(component ? [component] : []), ...this.componentsOf(this.parents.get(urn))];
  }

  /** Rules run many times over the same objects, and a component's children repeat what its args showed. */
  private isNew({ rule, scope, urn, message, hint }: RuleFinding): boolean {
    const key = [rule?.name, scope ?? urn, message].join();
    const cause = (component: string): string => [rule?.name, component, hint].join();
    const around = this.componentsOf(this.parents.get(urn));
    if (this.reported.has(key) || around.some((component) => this.reported.has(cause(component.urn)))) return false;
    this.reported.add(key);
    if (this.components.has(urn)) this.reported.add(cause(urn));
    return true;
  }
}
