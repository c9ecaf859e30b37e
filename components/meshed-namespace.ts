import * as pulumi from "@pulumi/pulumi";
import { readConfig } from "../cluster/rotation";
import type { PolicyForm } from "../core/access/objects";
import {
  DEFAULT_POLICY_ANNOTATION,
  InboundPolicy,
  type MeshedNamespaceSettings,
  ProxyProtocol,
} from "../core/access/settings";
import { meshedNamespaceSchema } from "../core/args/access";
import { coreRef } from "../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { EXTENSIONS } from "../core/linkerd/extensions";
import { INJECT_ANNOTATION } from "../core/linkerd/names";
import { clientConfigOf, configurationRef } from "../core/linkerd/webhooks";
import { configuredValue } from "../core/rotation/live";
import { ifSeen } from "../guards/guard";
import type { CallerArgs } from "./access-policy";
import { declarePolicy, formOf } from "./access/declare";
import { untilInjected, warnOfUnmeshed } from "./access/injected";
import { onRealEngine } from "./run/engine";
import { type Grammar, parse } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import { problemsIn } from "./scope/gate";
import { peek } from "./scope/inputs";
import { keepRecord } from "./scope/record";
import type { Scope } from "./scope/scope";

/** The args of `MeshedNamespace`. None is required. */
export interface MeshedNamespaceArgs {
  /** The namespace's name. Default: the component's name. */
  readonly namespace?: pulumi.Input<string>;
  /** False annotates a namespace that exists, and never deletes it. Default: true. */
  readonly create?: boolean;
  /** Who may call a port that no `AccessPolicy` covers. A pod takes it as it starts. Default: the mesh's own default. */
  readonly defaultPolicy?: pulumi.Input<InboundPolicy>;
  /**
   * Under `Deny`: who may still read the proxies' metrics. An empty list leaves that to a Server of your own. Default: the
   * service account `prometheus` in `linkerd-viz`.
   */
  readonly metricsReaders?: pulumi.Input<pulumi.Input<CallerArgs>[]>;
  /** How long an update waits for the injector, from 1 to 3600. Default: 120. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

type Settings = MeshedNamespaceSettings & { readonly metrics?: PolicyForm };

const VIZ = { serviceAccount: "prometheus", namespace: EXTENSIONS.viz.namespace };

/**
 * A namespace whose pods get Linkerd's proxy. It needs no `Mesh` in the same stack.
 *
 * @see docs/applications.md
 */
export class MeshedNamespace extends pulumi.ComponentResource {
  /** The namespace's name. In an update, it resolves only once the injector has given a trial pod there a proxy. */
  readonly name: pulumi.Output<string>;

  constructor(name: string, args: MeshedNamespaceArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const defaults = { namespace: name, create: true, metricsReaders: [VIZ], timeoutSeconds: 120 };
    const grammar: Grammar<Settings> = {
      schema: meshedNamespaceSchema,
      settingsOf: (given: object) => ({
        ...defaults,
        ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
      }),
    };
    const parsed = {
      ...parse("MeshedNamespace", name, { ...args, namespace: args.namespace ?? name }, grammar),
      settings: undefined,
    };
    super("linkerd:index:MeshedNamespace", name, args, opts);
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, settings) => declareNamespace(scope, settings, opts),
      withMetrics,
    );
    this.name = made.output("name");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

/** A proxy serves its metrics on a port that the default policy covers too. */
async function withMetrics(scope: Scope, settings: Settings): Promise<Settings> {
  const { namespace, metricsReaders: allow, defaultPolicy = await ifSeen(meshDefault(scope)) } = settings;
  if (defaultPolicy !== InboundPolicy.Deny || allow.length === 0) return settings;
  const own = {
    namespace,
    podSelector: {},
    port: "linkerd-admin",
    allow,
    protocol: ProxyProtocol.Http1,
    probePaths: ["/live", "/ready"],
  };
  return { ...settings, metrics: await formOf(scope, own) };
}

async function meshDefault(scope: Scope): Promise<string | undefined> {
  const cluster = await scope.sources.cluster();
  const home = clientConfigOf(await cluster.get(configurationRef(PROXY_INJECTOR)))?.service?.namespace;
  return home && configuredValue(await readConfig(cluster, home), "proxy.defaultInboundPolicy");
}

function declareNamespace(
  scope: Scope,
  settings: Settings,
  { dependsOn }: pulumi.ResourceOptions,
): Pick<MeshedNamespace, "name"> {
  const { gate, marks, target, name, owner: parent } = scope;
  const { namespace, create, defaultPolicy, metrics } = settings;
  gate.declare("meshedNamespace", settings);
  if (!create) gate.declare("borrowedNamespace", { namespace, path: "create" });
  if (!create && !scope.component.isExport) gate.declare("patch", {});
  const hasPolicy = defaultPolicy !== undefined || marks.isUnknown("defaultPolicy");
  const annotations = {
    [INJECT_ANNOTATION]: "enabled",
    ...(hasPolicy && { [DEFAULT_POLICY_ANNOTATION]: marks.from(["defaultPolicy"], defaultPolicy!) }),
  };
  const object = { ...coreRef("Namespace", namespace), metadata: { name: namespace, annotations } };
  const at = { name, parent, dependsOn, force: true, ifTaken: "Set create to false to mesh it as it is" };
  scope.namespace = create ? target.ownNamespace(object, at) : target.patch(object, at);
  const made = [
    ...scope.namespace,
    ...(metrics ? declarePolicy(scope, metrics, { name: `${name}-metrics`, parent }).resources : []),
  ];

  const proven = Promise.all([gate.passed, peek(made.map(({ urn }) => urn))]).then(async () => {
    if (!onRealEngine() || scope.component.isExport || gate.isVoid) return [];
    if (!scope.evidence.isPreview) await gate.refuse(await untilInjected(scope, settings).catch(problemsIn));
    await warnOfUnmeshed(scope, namespace);
    return made;
  });
  // Whatever names the component in dependsOn waits for this resource, and so for the proof.
  const ready = keepRecord(`${name}-ready`, {}, { parent, dependsOn: proven });
  return { name: pulumi.all([marks.output(["namespace"], namespace), ready.urn]).apply(([text]) => text) };
}
