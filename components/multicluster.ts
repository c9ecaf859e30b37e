import * as pulumi from "@pulumi/pulumi";
import type { MeshedExtensionArgs } from "./extension-args";
import { extensionNamespace, installExtension } from "./extensions/install";
import { parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** The args of `Multicluster`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- Other languages name a component's args after this.
export interface MulticlusterArgs extends MeshedExtensionArgs {}

/**
 * Linkerd's multicluster extension. Name the mesh in `dependsOn`, or use `Mesh`'s `extensions`.
 *
 * @see docs/extensions.md
 */
export class Multicluster extends pulumi.ComponentResource {
  /** The extension's namespace. */
  readonly namespace: pulumi.Output<string>;

  constructor(
    name: string,
    args: MulticlusterArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("Multicluster", name, args, part);
    super("linkerd:index:Multicluster", name, parsed.inputs, opts);
    const at = { name, parent: this, dependsOn: (part ?? opts).dependsOn };
    const made = assemble(this, parsed, opts, (scope, settings) => {
      if (settings.alone) extensionNamespace(scope, settings, "multicluster", at);
      return { namespace: installExtension(scope, settings, "multicluster", at) };
    });
    this.namespace = made.output("namespace");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}
