/** The package's public names, as TypeDoc reads them from the source. */
import * as path from "node:path";
import { Application, type DeclarationReflection, ReflectionKind, TSConfigReader } from "typedoc";
import { ROOT } from "../../../sandbox/paths";

export interface Api {
  /** What `@meshwright/linkerd` exports. */
  readonly main: DeclarationReflection[];
  /** What `@meshwright/linkerd/testing` exports. */
  readonly testing: DeclarationReflection[];
}

export async function readApi(): Promise<Api> {
  const app = await Application.bootstrap(
    {
      entryPoints: ["index.ts", "testing/index.ts"].map((file) => path.join(ROOT, file)),
      tsconfig: path.join(ROOT, "tsconfig.json"),
      // `npm run typecheck` does that.
      skipErrorChecking: true,
      // Leaves out the members that come from Pulumi's own classes.
      excludeExternals: true,
      excludeProtected: true,
      disableSources: true,
      readme: "none",
      sort: ["required-first", "alphabetical"],
      logLevel: "Warn",
    },
    [new TSConfigReader()],
  );
  const project = await app.convert();
  if (!project || app.logger.hasErrors() || app.logger.hasWarnings()) throw new Error("TypeDoc reported a problem.");
  const exportsOf = (module: string) => project.children!.find(({ name }) => name === module)!.children!;
  return { main: exportsOf("index"), testing: exportsOf("testing") };
}

/** The fields, outputs, methods or enum values that a user sees. */
export function membersOf({ children = [] }: DeclarationReflection): DeclarationReflection[] {
  return children.filter((member) => !member.kindOf(ReflectionKind.Constructor));
}

/** A function's comment is on its signature. */
export function commentOf(declaration: DeclarationReflection) {
  return declaration.comment ?? declaration.signatures?.[0]?.comment;
}

/** The public names, and `Name.member`s, that have no comment. */
export function uncommented({ main, testing }: Api): string[] {
  const lacks = (one: DeclarationReflection) => !commentOf(one)?.summary.some(({ text }) => text.trim());
  return [...main, ...testing].flatMap((owner) => [
    ...(lacks(owner) ? [owner.name] : []),
    ...membersOf(owner)
      .filter(lacks)
      .map(({ name }) => `${owner.name}.${name}`),
  ]);
}
