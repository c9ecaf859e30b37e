import * as pulumi from "@pulumi/pulumi";
import type { LoneExtensionArgs } from "./extension-args";
import { extensionNamespace, installExtension } from "./extensions/install";
import { parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** The args of `Cni`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- Other languages name a component's args after this.
export interface CniArgs extends LoneExtensionArgs {}

/**
 * Linkerd's CNI plugin. Name it in the control plane's `dependsOn`, and give that `cniEnabled`. `Mesh`'s `extensions`
 * does both.
 *
 * @see docs/extensions.md
 */
export class Cni extends pulumi.ComponentResource {
  /** The plugin's namespace. */
  readonly namespace: pulumi.Output<string>;

  constructor(
    name: string,
    args: CniArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("Cni", name, args, part);
    super("linkerd:index:Cni", name, parsed.inputs, opts);
    const at = { name, parent: this, dependsOn: (part ?? opts).dependsOn };
    const made = assemble(this, parsed, opts, (scope, settings) => {
      if (settings.alone) extensionNamespace(scope, settings, "cni", at);
      return { namespace: installExtension(scope, settings, "cni", at) };
    });
    this.namespace = made.output("namespace");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}
