/** Making a component's children: at once where the args decide them, or else when all that does has arrived. */
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { Settings } from "../../core/args/defaults";
import { certainProblems, withStandIns } from "../../core/args/stand-ins";
import { isPemField, rewritten } from "../../core/args/structure";
import { refuse, when } from "../../core/problems";
import { onRealEngine } from "../run/engine";
import { Run } from "../run/run";
import { ClusterTarget } from "../targets/cluster/index";
import { collectionFor, FilesTarget } from "../targets/files/index";
import type { Parsed } from "./args";
import { arrivalOf } from "./arrival";
import { clearFormerInstall } from "./former-install";
import { Marks } from "./marks";
import { declareProtection } from "./protection";
import { Scope } from "./scope";
import { requireWorking } from "./working";

type Outputs = Record<string, pulumi.Output<unknown>>;

export interface Assembly<Made> {
  readonly scope: Scope;
  output<Key extends keyof Made>(key: Key): Made[Key];
  /** For `registerOutputs`: the outputs but for those named, and what the next run needs. */
  toSave(...except: (keyof Made)[]): Promise<pulumi.Inputs>;
}

/** For `initialize`, which `dependsOn` waits for before it lists a component's children. */
export async function whenAssembled(component: pulumi.Resource): Promise<undefined> {
  // Pulumi calls this from `super`, before the rest of the constructor.
  await Promise.resolve();
  await Run.current().assemblies.get(component);
}

export function openScope(
  owner: pulumi.Resource,
  name: string,
  subject: string,
  opts: pulumi.ResourceOptions,
  { isLate = false, isProtected = false } = {},
): Scope {
  const collection = collectionFor(owner);
  const scope = new Scope(owner, subject, {
    name,
    isLate,
    isProtected,
    isExport: collection !== undefined,
    retains: opts.retainOnDelete === true,
    // From another language, no dependencies arrive as an empty list.
    hasDependencies: [opts.dependsOn ?? []].flat().length > 0,
  });
  scope.target = collection ? new FilesTarget(scope, collection) : new ClusterTarget(scope);
  return scope;
}

export function assemble<S, Made extends Outputs>(
  component: pulumi.Resource,
  parsed: Parsed<S>,
  opts: pulumi.ResourceOptions,
  declare: (scope: Scope, settings: S) => Made,
  /** Turns the settings that were asked for into those of this update. */
  adapt: (scope: Scope, settings: S) => S | Promise<S> = (_, settings) => settings,
): Assembly<Made> {
  const without = (all: object, except: readonly unknown[]): object =>
    Object.fromEntries(Object.entries(all).filter(([key]) => !except.includes(key)));
  if (parsed.part) {
    const { scope, settings } = parsed.part;
    const outputs = declare(scope, settings);
    return { scope, output: (key) => outputs[key], toSave: async (...except) => without(outputs, except) };
  }

  const canBeProtected = "deletionProtection" in (parsed.grammar.schema as z.ZodObject).shape;
  const isProtected = canBeProtected && (parsed.args as { deletionProtection?: boolean }).deletionProtection !== false;
  const scope = openScope(component, parsed.name, parsed.subject, opts, { isLate: !parsed.settings, isProtected });
  let given = parsed.args;
  function make(settings: S): Made {
    const outputs = declare(scope, settings);
    if ("stated" in (settings as object) && (settings as Settings).adopt)
      scope.gate.declare("adoption", settings as Settings);
    scope.close();
    if (canBeProtected) void declareProtection(scope, isProtected);
    return outputs;
  }
  async function makeLater(): Promise<Partial<Made>> {
    try {
      given = await awaitArgs(scope, parsed);
      return make(await adapt(scope, parsed.grammar.settingsOf(given as never)));
    } catch (error) {
      scope.gate.close(() => Promise.reject(error));
      return scope.gate.passed.then(() => ({}));
    }
  }

  const made = parsed.settings ? Promise.resolve(make(parsed.settings)) : makeLater();
  scope.run.assemblies.set(component, made);
  const outputs = made.then(async (all): Promise<Partial<Outputs>> => (await lastOutputsIfUnapplied(scope)) ?? all);
  return {
    scope,
    output: (key) => pulumi.output(outputs.then((all) => all[key as string] ?? pulumi.unknown)) as never,
    toSave: async (...except) => {
      const [all] = await Promise.all([outputs, scope.gate.passed]);
      await requireWorking(scope);
      await clearFormerInstall(scope);
      const cluster = scope.evidence.declared("object").length > 0 ? await scope.cluster() : undefined;
      return {
        given: argsToSave(scope, parsed, given),
        ...(cluster && { clusterId: cluster.id }),
        ...without(all, except),
      };
    },
  };
}

/** The last update's outputs, if this run has left the mesh as that one did although the args have changed. */
async function lastOutputsIfUnapplied(scope: Scope): Promise<Outputs | undefined> {
  const { gate, applied, evidence } = scope;
  if (applied.length === 0 || !onRealEngine() || evidence.isPreview) return undefined;
  await gate.passed;
  const results = await Promise.all(applied.map((compare) => compare()));
  const [leftOut, changed] = ["left out", "changed"].map((wanted) => results.find(({ result }) => result === wanted));
  if (!leftOut && !gate.isVoid) return undefined;
  const message = `has not changed, although ${changed?.name} has. Run the update again, without --target or --exclude.`;
  await gate.refuse(when(leftOut && changed, leftOut?.name ?? "", message));
  const { outputs = {}, secrets = [] } = (await scope.history).self ?? {};
  const restored = Object.entries(outputs).map(([key, value]) => [
    key,
    secrets.includes(key) ? pulumi.secret(value) : pulumi.output(value),
  ]);
  return Object.fromEntries(restored);
}

/** The args as plain values, checked as far as they are known. */
async function awaitArgs(scope: Scope, { subject, args, grammar: { schema } }: Parsed<unknown>): Promise<object> {
  const arrival = await arrivalOf(subject, args, schema);
  const { unknown: paths } = withStandIns(schema, arrival.args, undefined);
  const last = paths.length > 0 ? ((await scope.history).self?.outputs.given as object | undefined) : undefined;
  const { args: given, unknown } = withStandIns(schema, arrival.args, last);
  scope.marks = new Marks(unknown, arrival.secrets, !last);
  scope.outputArgs = arrival.outputs;

  const message =
    "is not known in this update, as happens when --target or --exclude leaves out its source. Run it without that flag.";
  const missing = pulumi.runtime.isDryRun() ? [] : unknown.map((path) => ({ path, message }));
  refuse(subject, missing);
  refuse(subject, certainProblems(schema, { args: given, unknown }));
  if (unknown.length > 0) {
    const shown = last ? "the last update's values" : "defaults";
    scope.gate.noteUnknown(`${unknown.join(", ")} (${shown} stand in where this preview needs a value)`);
  }
  return given;
}

/** The args without their PEMs, manifests and patches. */
function argsToSave({ marks }: Scope, { grammar }: Parsed<unknown>, args: object): unknown {
  const kept = rewritten(args, (_, path) =>
    isPemField(grammar.schema, path) || /^(manifests|resources|patches)$/.test(path.join("."))
      ? { value: undefined }
      : undefined,
  );
  return marks.hasSecrets ? pulumi.secret(kept) : kept;
}
