/** Making a component's children: at once where the args decide them, or else when all that does has arrived. */
import * as pulumi from "@pulumi/pulumi";
import { certainProblems, withStandIns } from "../../core/args/stand-ins";
import { isPemField, rewritten } from "../../core/args/structure";
import { refuse } from "../../core/problems";
import type { Parsed } from "./args";
import { arrivalOf } from "./arrival";
import { resourcesBehind } from "./inputs";
import { Marks } from "./marks";
import { Scope } from "./scope";
import type { Recorded } from "./state";

type Outputs = Record<string, pulumi.Output<unknown>>;

export interface Assembly<Made> {
  output<Key extends keyof Made>(key: Key): Made[Key];
  /** For `registerOutputs`: the outputs but for those named, and what the next preview needs. */
  recorded(...except: (keyof Made)[]): Promise<pulumi.Inputs>;
}

const assemblies = new WeakMap<pulumi.Resource, Promise<unknown>>();

/** For `initialize`, which `dependsOn` waits for before it lists a component's children. */
export async function whenAssembled(component: pulumi.Resource): Promise<undefined> {
  // Pulumi calls this from `super`, before the rest of the constructor.
  await Promise.resolve();
  await assemblies.get(component);
}

export function assemble<S, Made extends Outputs>(
  component: pulumi.Resource,
  parsed: Parsed<S>,
  opts: pulumi.ResourceOptions,
  declare: (scope: Scope, settings: S) => Made,
  /** Turns the settings that were asked for into those of this update. */
  adapt: (scope: Scope, settings: S) => S | Promise<S> = (_, settings) => settings,
): Assembly<Made> {
  const scope = Scope.of(component, parsed, opts);
  let given = parsed.args;
  const make = (settings: S): Made => scope.within(component, () => declare(scope, settings));

  async function makeLater(): Promise<Partial<Made>> {
    try {
      given = await awaitArgs(scope, parsed);
      return make(await adapt(scope, parsed.grammar.settingsOf(given as never)));
    } catch (error) {
      await scope.abort(error);
      return {};
    }
  }

  const now = parsed.settings && make(parsed.settings);
  const made = now ? Promise.resolve(now) : makeLater();
  assemblies.set(component, made);
  return {
    output: (key) => now?.[key] ?? (pulumi.output(made.then((all) => all[key] ?? pulumi.unknown)) as never),
    recorded: async (...except) => {
      const outputs = Object.fromEntries(Object.entries(await made).filter(([key]) => !except.includes(key)));
      return scope.owner === component ? { ...outputs, given: recordOf(scope, parsed, given) } : outputs;
    },
  };
}

/** The args as plain values, checked as far as they are known. */
async function awaitArgs(scope: Scope, { subject, args, grammar: { schema } }: Parsed<unknown>): Promise<object> {
  const arrival = await arrivalOf(subject, args, schema);
  const { unknown: paths } = withStandIns(schema, arrival.args, undefined);
  const last = paths.length > 0 ? lastArgs((await scope.history).self) : undefined;
  const { args: given, unknown } = withStandIns(schema, arrival.args, last);
  scope.marks = new Marks(unknown, arrival.secrets, !last);
  scope.sources = arrival.sources;
  scope.upstream = resourcesBehind(Object.values(arrival.sources));

  const message =
    "is not known in this update, as happens when --target or --exclude leaves out its source. Run it without that flag.";
  const missing = pulumi.runtime.isDryRun() ? [] : unknown.map((path) => ({ path, message }));
  refuse(subject, missing);
  refuse(subject, certainProblems(schema, { args: given, unknown }));
  if (unknown.length > 0) {
    const shown = last ? "the last update's values" : "defaults";
    scope.unchecked(`${unknown.join(", ")} (${shown} stand in where this preview needs a value)`);
  }
  return given;
}

/** The args without their PEMs, manifests and patches, once the checks have passed. */
function recordOf(scope: Scope, { grammar }: Parsed<unknown>, args: object): pulumi.Output<unknown> {
  const kept = rewritten(args, (_, path) =>
    isPemField(grammar.schema, path) || /^(manifests|resources|patches)$/.test(path.join("."))
      ? { value: undefined }
      : undefined,
  );
  const record = pulumi.output(scope.passed.then(() => kept));
  return scope.marks.hasSecrets ? pulumi.secret(record) : record;
}

function lastArgs(self: Recorded | undefined): object | undefined {
  if (!self) return undefined;
  const { given, namespace, highAvailability, linkerdVersion, helmValues: values } = self.outputs;
  // Earlier releases kept no record, and a first update that was refused leaves none.
  if (given || !namespace) return given as object | undefined;
  const trustDomain = (values as Record<string, unknown> | undefined)?.identityTrustDomain;
  return { namespace, highAvailability, linkerdVersion, trustDomain, controlPlane: { values } };
}
