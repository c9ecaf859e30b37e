import * as pulumi from "@pulumi/pulumi";
import type { RotationProgress } from "../core/rotation/progress";
import type { AuthoritySetArgs, CertManagerArgs, LifetimeArgs, RotationArgs } from "./args";
import type { MeshedExtensionArgs, VizCertificateArgs } from "./extension-args";
import { extensionNamespace, installExtension } from "./extensions/install";
import { staging } from "./roots/automatic";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import type { Placement } from "./targets/target";
import { WebhookCertificates } from "./webhook-certificates";

/** The args of `Viz`. */
export interface VizArgs extends MeshedExtensionArgs, VizCertificateArgs {
  /** The roots that the API server trusts for tap and tap-injector. Default: one generated root. */
  readonly webhookAuthorities?: AuthoritySetArgs;
  /** The lifetimes of the certificates of tap and tap-injector. */
  readonly webhookCertificates?: LifetimeArgs;
  /**
   * Hands their renewal to cert-manager, with your `webhookIssuerRef` or the mesh's issuer. Default: off, so `pulumi up`
   * renews.
   */
  readonly certManager?: CertManagerArgs;
  /** How long a pod may take to see a changed Secret. Rotation steps wait this long. Default: 180. */
  readonly propagationSeconds?: pulumi.Input<number>;
  /** Whether updates take a rotation's steps by themselves. Default: by hand. */
  readonly rotation?: RotationArgs;
}

/**
 * Linkerd's viz extension, with the certificates of tap and tap-injector under a webhook CA of its own. Name the mesh
 * in `dependsOn`, or use `Mesh`'s `extensions`.
 *
 * @see docs/extensions.md
 */
export class Viz extends pulumi.ComponentResource {
  /** The extension's namespace. */
  readonly namespace: pulumi.Output<string>;
  /** When each certificate ends, in RFC 3339. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where the rotation of its webhook CAs stands, and what to do next. */
  readonly nextStep: pulumi.Output<string>;
  /** That rotation as data. */
  readonly rotation: pulumi.Output<RotationProgress>;

  constructor(
    name: string,
    args: VizArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part & { readonly serving: WebhookCertificates },
  ) {
    const parsed = parseArgs("Viz", name, args, part);
    super("linkerd:index:Viz", name, parsed.inputs, opts);
    const at = { name, parent: this, dependsOn: (part ?? opts).dependsOn };
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, settings) => declareViz(scope, at, settings, part?.serving),
      staging("webhookAuthorities"),
    );
    this.namespace = made.output("namespace");
    this.expiries = made.output("expiries");
    this.nextStep = made.output("nextStep");
    this.rotation = made.output("rotation");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

/** In a `Mesh`, the certificates are those of its part `ofMesh`. */
function declareViz(
  scope: Scope,
  at: Placement,
  settings: MeshSettings,
  ofMesh?: WebhookCertificates,
): Pick<Viz, "namespace" | "expiries" | "nextStep" | "rotation"> {
  if (settings.alone) extensionNamespace(scope, settings, "viz", at);
  const serving =
    ofMesh ?? new WebhookCertificates(`${at.name}-serving`, {}, { parent: at.parent }, { scope, settings });
  const { dependsOn } = pulumi.mergeOptions({ dependsOn: serving }, at);
  const { expiries, nextStep, rotation, caBundlePem } = serving;
  return {
    namespace: installExtension(scope, settings, "viz", { ...at, dependsOn }, caBundlePem),
    expiries,
    nextStep,
    rotation,
  };
}
