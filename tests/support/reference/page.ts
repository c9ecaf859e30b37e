/**
 * docs/reference.md: its sections, and the order of the names in them. TypeDoc's Markdown plugin is not used, since the
 * page unwraps Pulumi's `Input`, marks plain args, and takes each default out of its comment.
 */
import * as path from "node:path";
import { format, resolveConfig } from "prettier";
import { type DeclarationReflection, type Reflection, ReflectionKind } from "typedoc";
import { ROOT } from "../../../sandbox/paths";
import { GUARDS_TABLE } from "./guards";
import { baseEntry, entry, isComponent, type Link } from "./entry";
import { type Api, membersOf } from "./model";
import { typesIn } from "./types";

export const REFERENCE = path.join(ROOT, "docs/reference.md");

const INTRODUCTION = `# Reference

<!-- Generated from the source's comments by \`npm run docs\`. Edit those, and not this page. -->

Everything that \`@meshwright/linkerd\` exports. [Components](components.md) says which one to use for what.

- A component is made with \`new Component(name, args, opts)\`. In other languages its type is \`linkerd:index:<Component>\`.
- Types are shown without \`pulumi.Input\` and \`pulumi.Output\`. A field of an \`…Args\` type takes [Outputs and secrets](library.md) unless it is marked **plain**. A group of args, such as \`issuer\`, is a plain object whose fields take them.
- Where no default is given, the field adds nothing, or its own fields have the defaults.`;

/** The types that these name in their members, at any depth. */
function reachedFrom(owners: DeclarationReflection[]): Set<Reflection> {
  const inside = (owner: Reflection) => membersOf(owner as DeclarationReflection).flatMap(typesIn);
  const reached = new Set(owners.flatMap(inside));
  for (const one of reached) for (const next of inside(one)) reached.add(next);
  return reached;
}

/** Each name once, in the first section that has it. */
function sectionsOf({ main, testing }: Api): [string, DeclarationReflection[]][] {
  const components = main.filter(isComponent).toSorted((a, b) => Number(b.name === "Mesh") - Number(a.name === "Mesh"));
  const argsOf = ({ name }: Reflection) => main.find((one) => one.name === `${name}Args`)!;
  const [inArgs, inOutputs] = [reachedFrom(components.map(argsOf)), reachedFrom(components)];
  const functions = (all: DeclarationReflection[]) => all.filter((one) => one.kindOf(ReflectionKind.Function));
  const sections = {
    Components: components.flatMap((component) => [component, argsOf(component)]),
    "Types in args": main.filter((one) => inArgs.has(one)),
    "Types in outputs": main.filter((one) => inOutputs.has(one)),
    Functions: functions(main),
    "Other types": main,
    "@meshwright/linkerd/testing": [...functions(testing), ...testing],
  };
  const placed = new Set<Reflection>();
  return Object.entries(sections).map(([title, all]) => [
    title,
    all.filter((one) => !placed.has(one) && placed.add(one)),
  ]);
}

/** GitHub numbers a heading whose anchor is taken, as that of `LinkerdMocks` is by `linkerdMocks`. */
function linksTo(headings: Reflection[]): Link {
  return (target, text = `\`${target.name}\``) => {
    const anchor = target.name.toLowerCase();
    const earlier = headings.filter(({ name }) => name.toLowerCase() === anchor).indexOf(target);
    return `[${text}](#${anchor}${earlier > 0 ? `-${earlier}` : ""})`;
  };
}

export async function renderReference(api: Api): Promise<string> {
  const sections = sectionsOf(api);
  const link = linksTo(sections.flatMap(([, names]) => names));
  const classes = api.main.filter((one) => one.kindOf(ReflectionKind.Class));
  const results = new Set([...reachedFrom(classes), ...api.testing]);
  const contents = sections.map(([title, names]) => {
    const listed = title === "Components" ? names.filter(isComponent) : names;
    return `- **${title}:** ${listed.map((one) => link(one, one.name)).join(", ")}`;
  });
  const isBase = (title: string, { name, extendedBy }: DeclarationReflection) =>
    title === "Other types" && name.endsWith("Args") && extendedBy;
  const body = sections.flatMap(([title, names]) => [
    `## ${title}`,
    ...names.flatMap((one) => [
      `### ${one.name}`,
      ...(isBase(title, one) ? baseEntry(one, link) : entry(one, link, results.has(one))),
    ]),
  ]);
  const guards = ["## Guards", "Why [an update](guards.md) with valid args may be refused.", GUARDS_TABLE];
  const page = [
    INTRODUCTION,
    "## Contents",
    [...contents, "- [**Guards**](#guards)"].join("\n"),
    ...body,
    ...guards,
  ].join("\n\n");
  return format(page, { ...(await resolveConfig(REFERENCE)), filepath: REFERENCE });
}
