import * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../core/args/paths";
import { differsOnlyByEnforcer } from "../core/kubernetes/aks";
import { toBase64 } from "../core/kubernetes/manifest";
import { type WebhookConfiguration, webhookConfiguration, webhooksOf } from "../core/linkerd/webhooks";
import type { LinkerdArgs } from "./args";
import { checkedBundle } from "./roots/bundle";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import { type Facts, factsOf } from "./scope/facts";
import type { Adjust, Placement } from "./targets/target";
import type { WebhookArgs } from "./webhook-args";

/** The args of `AdmissionWebhooks`. */
export interface AdmissionWebhooksArgs extends LinkerdArgs {
  /** The roots of the webhooks' serving certificates, as PEM text and not as base64. */
  readonly caBundlePem: pulumi.Input<string>;
  /** Makes the default failure policy `Fail` instead of `Ignore`. Default: false. */
  readonly highAvailability?: pulumi.Input<boolean>;
  /** The mutating webhook that gives pods their proxies. */
  readonly proxyInjector?: WebhookArgs;
  /** The webhook that validates ServiceProfiles. */
  readonly spValidator?: WebhookArgs;
  /** The webhook that validates policy objects, from Linkerd 2.11. */
  readonly policyValidator?: WebhookArgs;
}

/**
 * Linkerd's mutating and validating webhook configurations. Name the exemptions, Secrets and control plane in
 * `dependsOn`, so that a fail-closed webhook comes after them and goes before them. `Mesh` does that.
 */
export class AdmissionWebhooks extends pulumi.ComponentResource {
  /** The names of the configurations. */
  readonly configurationNames: pulumi.Output<string[]>;

  constructor(
    name: string,
    args: AdmissionWebhooksArgs,
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("AdmissionWebhooks", name, args, part);
    super("linkerd:index:AdmissionWebhooks", name, parsed.inputs, opts);
    const made = assemble(this, parsed, opts, (scope, settings) =>
      declareConfigurations(
        scope,
        { name, parent: this, dependsOn: (part ?? opts).dependsOn },
        settings,
        args.caBundlePem,
      ),
    );
    this.configurationNames = made.output("configurationNames");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

function declareConfigurations(
  scope: Scope,
  at: Placement,
  settings: MeshSettings,
  caBundlePem: pulumi.Input<string>,
): Pick<AdmissionWebhooks, "configurationNames"> & Facts {
  const caBundle = checkedBundle(scope, at.parent, "caBundlePem", caBundlePem).apply(toBase64);
  if (scope.owner === at.parent) scope.gate.declare("webhooks", settings);

  const webhooks = webhooksOf(settings.version);
  for (const webhook of webhooks) {
    const given = settings.webhooks[webhook.id];
    const configuration = webhookConfiguration(webhook, settings, given);
    const entry = configuration.webhooks[0]!;
    const fields = SETTABLE.flatMap((field) => {
      const byDefault: ArgPath[] = field === "failurePolicy" ? ["highAvailability"] : ["linkerdVersion"];
      const isDefault = given?.[field] === undefined || field.endsWith("Selector");
      const args: ArgPath[] = [`${webhook.id}.${field}`, ...(isDefault ? byDefault : [])];
      return entry[field] !== undefined || scope.marks.isUnknown(...args)
        ? [[field, scope.marks.from(args, entry[field])]]
        : [];
    });
    // Field by field, so that a preview shows the selectors and rules while the bundle is unknown.
    const marked = { ...entry, ...Object.fromEntries(fields), clientConfig: { ...entry.clientConfig, caBundle } };
    const metadata = {
      ...configuration.metadata,
      labels: { ...settings.commonLabels, ...configuration.metadata.labels },
    };
    const own = { ...at, name: `${at.name}-${webhook.shortName}`, adopt: settings.adopt };
    const shows = { webhooks: [{ clientConfig: { caBundle } }] };
    scope.target.own(
      { ...configuration, metadata, webhooks: [marked] },
      { ...own, shows },
      toleratingEnforcer(configuration),
    );
  }
  const names = scope.marks.output(
    ["linkerdVersion"],
    webhooks.map(({ configuration }) => configuration),
  );
  return { configurationNames: scope.gate.after(names), ...factsOf(scope, settings) };
}

const SETTABLE = ["failurePolicy", "timeoutSeconds", "namespaceSelector", "objectSelector", "rules"] as const;

/** AKS adds terms to the selector. They are no drift to repair, though any other difference still is. */
function toleratingEnforcer(wanted: WebhookConfiguration): Adjust {
  return (live) => {
    const [theirs, ours] = [live as Partial<WebhookConfiguration>, wanted].map(
      ({ webhooks }) => webhooks?.[0]?.namespaceSelector,
    );
    return differsOnlyByEnforcer(theirs, ours)
      ? { opts: { ignoreChanges: ["webhooks[0].namespaceSelector"] } }
      : undefined;
  };
}
