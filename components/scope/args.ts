/** The edge, where a component's args become settings. */
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { RootSettings, Settings } from "../../core/args/defaults";
import { GRAMMARS } from "../../core/args/schemas";
import { certainProblems, UNKNOWN, withStandIns } from "../../core/args/stand-ins";
import { holds, isPemField, rewritten, structureProblems } from "../../core/args/structure";
import { problemsOf } from "../../core/args/validate";
import { readPrivateKey, tryPem } from "../../core/pki/pem";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { refuse } from "../../core/problems";
import { isAwaited } from "./arrival";
import type { Marks } from "./marks";

/** The settings of a component whose args are `Mesh`'s, or part of them. */
export type MeshSettings = Settings<pulumi.Input<string>>;

type Grammars = typeof GRAMMARS;
type SettingsOf<Kind extends keyof Grammars> = Kind extends "CertificateAuthorities"
  ? RootSettings<pulumi.Input<string>> & { commonName: string }
  : Kind extends "NamespaceExemption"
    ? ReturnType<Grammars[Kind]["settingsOf"]>
    : MeshSettings;

export interface Grammar<S> {
  readonly schema: z.ZodType;
  settingsOf(args: never): S;
}

export interface Parsed<S> {
  readonly name: string;
  /** The component, as messages name it. */
  readonly subject: string;
  readonly args: object;
  readonly grammar: Grammar<S>;
  /** Undefined if there is something to wait for, such as Outputs among the args. */
  readonly settings?: S;
}

const handedDown = new WeakMap<object, Marks>();

/** Marks settings that a component gives to one of its parts, which then takes them as they are. */
export function handDown<T extends object>({ marks }: { marks: Marks }, settings: T): T {
  handedDown.set(settings, marks);
  return settings;
}

/** Refuses what is wrong already, whatever the Outputs among the args will hold. */
export function parse<S>(kind: string, name: string, args: object, grammar: Grammar<S>): Parsed<S> {
  const subject = `${kind} "${name}"`;
  const { schema } = grammar;
  refuse(subject, structureProblems(schema, args));
  if (!holds(args, isAwaited(schema))) {
    refuse(subject, problemsOf(schema, args));
    return { name, subject, args, grammar, settings: grammar.settingsOf(args as never) };
  }
  const blanked = rewritten(args, (value, path) => (isAwaited(schema)(value, path) ? { value: UNKNOWN } : undefined));
  refuse(subject, certainProblems(schema, withStandIns(schema, blanked as object, undefined)));
  return { name, subject, args, grammar };
}

/** For `Mesh` and its parts. `inputs` are the args as the state may hold them. */
export function parseArgs<Kind extends keyof Grammars>(
  kind: Kind,
  name: string,
  args: object = {},
): Parsed<SettingsOf<Kind>> & { inputs: pulumi.Inputs } {
  const { schema, settingsOf } = GRAMMARS[kind];
  const { argsOf } = GRAMMARS[kind] as { argsOf?(settings: object): object };
  const marks = handedDown.get(args);
  const grammar = { schema, settingsOf: settingsOf as (args: never) => SettingsOf<Kind> };
  const parsed = marks
    ? { name, subject: `${kind} "${name}"`, args, grammar, settings: args as SettingsOf<Kind> }
    : parse(kind, name, args, grammar);
  const own = concealed(
    schema,
    Object.fromEntries(Object.entries((marks && argsOf?.(args)) ?? args).filter(([key]) => key in schema.shape)),
  );
  // Under an automatic rotation, the cluster decides which roots and certificates there are.
  const waits = !marks && (args as Partial<Settings>).rotation?.automatic;
  return { ...parsed, settings: waits ? undefined : parsed.settings, inputs: marks ? marks.onPart(own) : own };
}

/** Every PEM field becomes a secret: a key may be given as a plain string, or in the wrong field. */
export function concealed(schema: z.ZodType, args: object): pulumi.Inputs {
  return rewritten(args, (value, path) =>
    isPemField(schema, path) && value !== undefined
      ? { value: pulumi.secret(value).apply((pem) => tidied(path.at(-1)!, pem)) }
      : undefined,
  ) as pulumi.Inputs;
}

/** The normal form, so that pasting a PEM another way is no diff. Faulty text is for the checks to report. */
function tidied(field: string, pem: unknown): unknown {
  if (typeof pem !== "string") return pem;
  const tidy = (): string =>
    field === "privateKeyPem" ? readPrivateKey(pem).pkcs8Pem : bundleOf(readCertificates(pem));
  return tryPem(tidy).value ?? pem;
}
