/** One run of a pack: it keeps the resources that bear on Linkerd as they arrive, and applies the rules to them. */
import type { PolicyResource, ResourceValidationArgs } from "@pulumi/policy";
import { type Finding, type Rule, unchecked } from "./rule";
import { DEFAULT_SETTINGS, type Settings } from "./settings";
import { FLUX_EXPORT, MESH, promisedDeclarations } from "./stack/components";
import { Graph } from "./stack/graph";
import { installsOf, type View } from "./stack/install";
import { type Declaration, declarationOf, exportedDeclarations } from "./stack/objects";
import { releaseDeclarations } from "./stack/release";
import { COMPONENT_PREFIX, copyResource, RELEASE, relevance, type Resource } from "./stack/resources";
import { at, isKnown, listAt, UNKNOWN } from "./stack/unknown";

/** `rule` is undefined where a part of the stack is hidden from all of them. */
export type RuleFinding = Finding & { readonly rule?: Rule };

export class Review {
  settings: Settings = DEFAULT_SETTINGS;
  private readonly parents = new Map<string, string | undefined>();
  private readonly components = new Map<string, Resource>();
  private readonly clusters = new Map<string, Declaration[]>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly rules: readonly Rule[],
    private readonly clock: () => Date,
  ) {}

  /** What this resource decides, alone or with those before it. It has not been applied yet. */
  resource(args: ResourceValidationArgs): RuleFinding[] {
    const resource = this.keep(args, args.opts.parent);
    if (!resource) return [];
    let findings: RuleFinding[];
    if (resource.type === FLUX_EXPORT) findings = this.judgeExport(resource);
    else if (this.components.has(resource.urn)) findings = this.judgeArgs(resource);
    else findings = this.judge(resource.cluster, this.clusters.get(resource.cluster)!, { complete: false });
    return findings.filter((finding) => !finding.unchecked && this.isNew(finding));
  }

  /** What only the whole stack decides, and what could not be checked. */
  stack(resources: readonly PolicyResource[]): RuleFinding[] {
    for (const resource of resources) {
      // The engine skips resource policies for a few, such as those that a refresh alone touched.
      if (!this.parents.has(resource.urn)) this.keep(resource, resource.parent?.urn);
      // A component may publish what its args do not hold.
      const component = this.components.get(resource.urn);
      if (component) Object.assign(component.props, { ...copyResource(resource).props, ...component.props });
    }
    const graph = new Graph(resources);
    const exports = [...this.components.values()].filter(({ type }) => type === FLUX_EXPORT);
    return [
      ...[...this.clusters].flatMap(([cluster, declared]) => this.judge(cluster, declared, { complete: true, graph })),
      ...exports.flatMap((resource) => this.judgeExport(resource, graph)),
      ...this.hidden(graph, exports),
    ].filter((finding) => this.isNew(finding));
  }

  /** Returns the resource if it is one of Linkerd's. */
  private keep(args: ResourceValidationArgs | PolicyResource, parent: string | undefined): Resource | undefined {
    this.parents.set(args.urn, parent);
    const role = relevance(args);
    if (!role) return undefined;
    const resource = copyResource(args);
    if (resource.type.startsWith(COMPONENT_PREFIX)) {
      this.components.set(resource.urn, resource);
    } else {
      let declarations = this.clusters.get(resource.cluster) ?? [];
      // A replacement is analysed twice.
      if (role === "linkerd") declarations = declarations.filter((other) => other.resource.urn !== resource.urn);
      declarations.push(...(resource.type === RELEASE ? releaseDeclarations(resource) : declarationOf(resource)));
      this.clusters.set(resource.cluster, declarations);
    }
    return role === "linkerd" ? resource : undefined;
  }

  private judge(scope: string, declarations: readonly Declaration[], sight: Partial<View>): Scoped[] {
    const view: View = {
      complete: true,
      settings: this.settings,
      now: this.clock(),
      componentsOf: (urn) => this.componentsOf(urn),
      ...sight,
    };
    return installsOf(declarations, view).flatMap((install) =>
      this.rules.flatMap((rule) => [...rule.check(install)].map((finding) => ({ ...finding, rule, scope }))),
    );
  }

  private judgeExport(resource: Resource, graph?: Graph): RuleFinding[] {
    const meshes = [...this.components.values()].filter(({ type }) => type === MESH);
    const around = this.componentsOf(resource.urn);
    const componentsOf = (): Resource[] => (meshes.length === 1 ? [...around, ...meshes] : around);
    const declarations = exportedDeclarations(resource, listAt(resource.props, "manifests"));
    return this.judge(resource.urn, declarations, { graph, componentsOf });
  }

  private judgeArgs(component: Resource): RuleFinding[] {
    const findings = this.judge(component.urn, promisedDeclarations(component), {});
    return findings.filter(({ rule }) => rule?.judgesArgs);
  }

  private hidden(graph: Graph, exports: readonly Resource[]): RuleFinding[] {
    const charts = graph.unrendered().filter(({ urn }) => /linkerd/i.test(urn.split("::").slice(2).join()));
    const isVague = ({ props }: Resource): boolean =>
      props.manifests === UNKNOWN || listAt(props, "manifests").some((manifest) => !isKnown(headOf(manifest)));
    const releases = new Set([...this.clusters.values()].flat().map(({ resource }) => resource));
    return [
      ...[...releases]
        .filter(({ type, props }) => type === RELEASE && props.postrender)
        .map(({ urn, name }) =>
          unchecked({ urn, title: `Release "${name}"` }, "has a post-renderer, whose changes no policy sees."),
        ),
      ...charts.map(({ urn, name }) =>
        unchecked(
          { urn, title: `"${name}"` },
          "shows no objects, as happens while one of its inputs is unknown. Give it only known values.",
        ),
      ),
      ...exports
        .filter(isVague)
        .map(({ urn, name }) => unchecked({ urn, title: `Export "${name}"` }, "has manifests that are not known yet.")),
    ];
  }

  private componentsOf(urn: string | undefined): Resource[] {
    if (urn === undefined) return [];
    const component = this.components.get(urn);
    return [...(component ? [component] : []), ...this.componentsOf(this.parents.get(urn))];
  }

  /** Rules run many times over the same objects, and a component's children repeat what its args showed. */
  private isNew({ rule, scope, urn, message, hint }: Partial<Scoped> & Finding): boolean {
    const key = [rule?.name, scope ?? urn, message].join();
    const cause = (component: string): string => [rule?.name, component, hint].join();
    const around = this.componentsOf(this.parents.get(urn));
    if (this.reported.has(key) || around.some((component) => this.reported.has(cause(component.urn)))) return false;
    this.reported.add(key);
    if (this.components.has(urn)) this.reported.add(cause(urn));
    return true;
  }
}

type Scoped = RuleFinding & { readonly scope: string };

function headOf(manifest: unknown): unknown[] {
  return [at(manifest, "kind"), at(manifest, "metadata", "name")];
}
