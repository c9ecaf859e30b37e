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
import type { Scope } from "./scope";
import { settle } from "./settle";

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
  readonly part?: Part<S>;
}

/** What a component gives to one that it makes as its part, in place of args. */
export interface Part<S = MeshSettings> {
  readonly scope: Scope;
  readonly settings: S;
  /** What the part's objects wait for. Under `refresh --run-program`, the engine fails on a component that waits itself. */
  readonly dependsOn?: pulumi.Resource[];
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
  part?: Part<SettingsOf<Kind>>,
): Parsed<SettingsOf<Kind>> & { inputs: pulumi.Inputs } {
  const { schema, settingsOf } = GRAMMARS[kind];
  const { argsOf = (settings) => settings } = GRAMMARS[kind] as { argsOf?(settings: object): object };
  const grammar = { schema, settingsOf: settingsOf as (args: never) => SettingsOf<Kind> };
  if (part) {
    const arrived = Object.entries(args).map(([key, output]) => [key, settle(output).then(({ value }) => value)]);
    const own = Object.entries({ ...argsOf(part.settings), ...Object.fromEntries(arrived) }).filter(
      ([key]) => key in schema.shape,
    );
    const inputs = part.scope.marks.onPart(withSecretPems(schema, Object.fromEntries(own)));
    return { name, subject: part.scope.subject, args, grammar, part, inputs };
  }
  const parsed = parse(kind, name, args, grammar);
  // With these args, the cluster decides which roots and certificates there are.
  const { rotation, issuer } = args as Partial<Settings>;
  const waits = rotation?.automatic || issuer?.fromCluster;
  return { ...parsed, settings: waits ? undefined : parsed.settings, inputs: withSecretPems(schema, args) };
}

/** Every PEM field becomes a secret: a key may be given as a plain string, or in the wrong field. */
export function withSecretPems(schema: z.ZodType, args: object): pulumi.Inputs {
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
