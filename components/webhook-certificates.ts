import * as pulumi from "@pulumi/pulumi";
import { toBase64 } from "../core/kubernetes/manifest";
import { isManagedByPulumi } from "../core/kubernetes/ownership";
import type { Server } from "../core/linkerd/catalogue";
import { namespacesOf, type PlacedServer, serversOf } from "../core/linkerd/servers";
import { caBundleFields, configurationRef, dnsName, entryName } from "../core/linkerd/webhooks";
import { commonNameOf } from "../core/pki/cert-manager";
import { servingProblems } from "../core/pki/supplied";
import type { RotationProgress } from "../core/rotation/progress";
import { ifSeen } from "../guards/guard";
import type { AuthoritySetArgs, IssuingArgs, ServingCertificatesArgs } from "./args";
import { rootSetPart } from "./certificate-authorities";
import { fillSecrets } from "./certificates/secrets";
import type { Need } from "./certificates/source";
import { staging } from "./roots/automatic";
import { rootExpiries } from "./roots/root-set";
import { declareRotation } from "./roots/rotation";
import { surveyOf } from "./roots/survey";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import { annotated } from "./targets/objects";
import type { Placement } from "./targets/target";

/** The args of `WebhookCertificates`. */
export interface WebhookCertificatesArgs extends IssuingArgs {
  /** The roots that the API server trusts for the webhooks. Default: one generated root, apart from the trust anchors. */
  readonly webhookAuthorities?: AuthoritySetArgs;
  /** The serving certificates' lifetimes, and a certificate and key of your own for any webhook. Default: generated. */
  readonly webhookCertificates?: ServingCertificatesArgs;
}

/**
 * A serving certificate for each webhook, under a CA of their own. It writes the Secrets `linkerd-<webhook>-k8s-tls`
 * (`tls.crt`, `tls.key`), or on 2.8 `linkerd-<webhook>-tls` (`crt.pem`, `key.pem`). The namespace must exist.
 */
export class WebhookCertificates extends pulumi.ComponentResource {
  /** The webhooks' CA bundle as PEM text, for `AdmissionWebhooks`. Renewing a serving certificate leaves it alone. */
  readonly caBundlePem: pulumi.Output<string>;
  /** When each certificate ends, in RFC 3339, under `webhookCertificates.<webhook>` and `webhookAuthorities.<name>`. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where the rotation of the webhook CAs stands, and what to do next. */
  readonly nextStep: pulumi.Output<string>;
  /** That rotation as data. */
  readonly rotation: pulumi.Output<RotationProgress>;

  constructor(
    name: string,
    args: WebhookCertificatesArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("WebhookCertificates", name, args, part);
    super("linkerd:index:WebhookCertificates", name, parsed.inputs, opts);
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, settings) => declareServing(scope, this, name, settings),
      staging("webhookAuthorities"),
    );
    this.caBundlePem = made.output("caBundlePem");
    this.expiries = made.output("expiries");
    this.nextStep = made.output("nextStep");
    this.rotation = made.output("rotation");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

type Outputs = Pick<WebhookCertificates, "caBundlePem" | "expiries" | "nextStep" | "rotation">;

function declareServing(scope: Scope, parent: WebhookCertificates, name: string, settings: MeshSettings): Outputs {
  const { namespace, version, adopt } = settings;
  const servers = serversOf(settings);

  const roots = { ...settings.webhookAuthorities, commonName: commonNameOf(`webhooks.${namespace}`) };
  const authorities = rootSetPart(`${name}-authorities`, parent, { scope, settings: roots });
  const { annotations, nextStep, rotation } = declareRotation(scope, "webhookAuthorities", authorities, settings);
  const inherited = scope.gate.passed.then(async () => {
    const survey = adopt ? await ifSeen(surveyOf(scope, settings)) : undefined;
    return (await survey?.inherited(await authorities.reading))?.map(({ pem }) => pem) ?? [];
  });
  const caBundlePem = pulumi.all([authorities.bundlePem, inherited]).apply((pems) => pems.flat().join("\n"));

  const needOf = (server: PlacedServer<pulumi.Input<string>>): Need => {
    const host = dnsName(server, server.namespace);
    return {
      ...server,
      name: `${name}-${server.shortName}`,
      labels: { ...settings.commonLabels, ...server.labels },
      spec: { dnsName: host, isCa: false },
      purpose: { version },
      judge: (file, signer) => servingProblems(file, host, signer, { version }),
    };
  };
  const after = adopt ? handOver(scope, { name, parent }, servers, caBundlePem, inherited) : undefined;
  const ends = rootExpiries("webhookAuthorities", authorities);
  // An Issuer serves one namespace, so viz gets an intermediate of its own.
  const issued = namespacesOf(servers).map((home) => {
    const at = { name: home === namespace ? name : `${name}-viz`, parent, adopt };
    const issuing = {
      scope,
      at,
      settings: { ...settings, namespace: home },
      signer: authorities.signer,
      annotations,
      after,
    };
    const needs = servers.filter((server) => server.namespace === home).map(needOf);
    return fillSecrets({ ...issuing, path: "webhookCertificates" }, needs, ends);
  });
  const expiries = pulumi
    .all(issued.map((one) => one.expiries))
    .apply((all) => Object.assign({}, ...all) as Record<string, string>);
  const advice = pulumi.all(issued.map((one) => one.advice)).apply((all) => all.flat());

  return {
    caBundlePem,
    expiries,
    rotation,
    nextStep: pulumi
      .all([nextStep(advice), inherited])
      .apply(([step, old]) => (old.length > 0 ? `${step} ${DROP_INHERITED}` : step)),
  };
}

const DROP_INHERITED = "The adopted install's own certificates are still trusted: remove adopt to drop them.";
const HANDOVER_ANNOTATION = "linkerd.meshwright.io/handover";

/** Puts the new bundle into adopted configurations before their Secrets change. Ours come too late, after the chart. */
async function handOver(
  scope: Scope,
  { name, parent }: Placement,
  servers: readonly Server[],
  caBundlePem: pulumi.Output<string>,
  inherited: Promise<readonly string[]>,
): Promise<pulumi.Resource[]> {
  const hasInherited = (await inherited).length > 0;
  const cluster = await scope.cluster();
  const patches = servers.map(async (webhook) => {
    const ref = configurationRef(webhook);
    const live = await cluster?.get(ref);
    if (!live || (isManagedByPulumi(live) && !hasInherited && !live.metadata.annotations?.[HANDOVER_ANNOTATION]))
      return [];
    const front = live.spec ? {} : { webhooks: [{ name: entryName(webhook), clientConfig: {} }] };
    const fields = annotated(
      { ...ref, ...caBundleFields(front, caBundlePem.apply(toBase64)) },
      { [HANDOVER_ANNOTATION]: "true" },
    );
    // Retained, because deleting a patch whose target has gone brings the target back.
    const retained = { force: true, retainOnDelete: true };
    return scope.target.patch(fields, { name: `${name}-${webhook.shortName}-handover`, parent, ...retained });
  });
  return (await Promise.all(patches)).flat();
}
