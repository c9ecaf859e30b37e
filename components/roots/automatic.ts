/** Under `rotation.automatic`, turns the end that the user has stated into the settings of the next safe step. */
import { type ObjectReader, readTrust } from "../../cluster/rotation";
import { retiringIn, type RootSettings } from "../../core/args/defaults";
import { isSameObject } from "../../core/kubernetes/manifest";
import { certificatesIn } from "../../core/rotation/live";
import { type Goal, standstillOf } from "../../core/rotation/stages";
import type { WantedTrust } from "../../core/rotation/step";
import type { TrustKind } from "../../core/rotation/words";
import { type History, objectOf, recordIn } from "../../core/state";
import { ifSeen } from "../../guards/guard";
import { underFormerSigner } from "../certificates/former";
import { withKeptIssuer } from "../certificates/kept";
import type { MeshSettings } from "../scope/args";
import { peek } from "../scope/inputs";
import type { Scope } from "../scope/scope";
import { surveyOf } from "./survey";

/** What the name of each set adds to that of the component which makes it, in a `Mesh` or alone. */
const SETS = { trustAnchors: "(-identity)?-anchors", webhookAuthorities: "(-serving)?-authorities" };

/** For `assemble`. What comes out is guarded like any settings, so an edit with no safe stage is refused as usual. */
export function staging(...kinds: TrustKind[]): (scope: Scope, settings: MeshSettings) => Promise<MeshSettings> {
  return async (scope, settings) => {
    let staged = settings;
    for (const kind of settings.rotation.automatic ? kinds : []) staged = await stage(scope, kind, staged);
    return withKeptIssuer(scope, staged, savedObjects(await scope.history));
  };
}

async function stage(scope: Scope, kind: TrustKind, settings: MeshSettings): Promise<MeshSettings> {
  const given = settings[kind];
  const [goal, survey] = await Promise.all([goalOf(scope, kind, given), ifSeen(surveyOf(scope, settings))]);
  // A preview that cannot see the cluster shows no step.
  const objects = survey?.cluster ?? savedObjects(await scope.history);
  const next = survey
    ? await survey.furthest(kind, goal)
    : standstillOf(goal, await readTrust(objects, settings, kind, goal));
  const { roots, signer } = next ?? endOf(goal);

  const authorities = Object.fromEntries(roots.map(({ name }) => [name, given.authorities[name]!]));
  const staged = { ...settings, [kind]: { ...given, authorities, signer: signer.name, nextSigner: given.signer } };
  if (signer === goal.signer) return staged;
  return (await underFormerSigner(objects, kind, staged)) ?? { ...settings, [kind]: { ...given, authorities } };
}

/** An object and its patch each have a copy, and the later one counts. */
function savedObjects({ own }: History): ObjectReader {
  const copies = own
    .flatMap(objectOf)
    .sort((a, b) => Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion));
  return { now: () => new Date(), get: async (ref) => copies.find((copy) => isSameObject(copy, ref)) };
}

function endOf({ roots, retiring, signer, abandon }: Goal): WantedTrust {
  return { roots: roots.filter(({ name }) => !retiring.includes(name)), signer, abandon };
}

/** A generated root has a certificate only once the state has pinned it. */
async function goalOf(scope: Scope, kind: TrustKind, given: RootSettings): Promise<Goal> {
  const { own } = await scope.history;
  const found = Object.entries(given.authorities).map(async ([name, { certPem }]) => {
    const pin = own.find(({ suffix }) => RegExp(`^${SETS[kind]}-${name}-pin$`).test(suffix));
    const text = pin ? recordIn(pin).certPem : await peek(certPem);
    return { name, certificate: certificatesIn(typeof text === "string" ? text : undefined)[0] };
  });
  const roots = await Promise.all(found);
  const signer = roots.find(({ name }) => name === given.signer)!;
  return { roots, signer, abandon: given.abandon, retiring: retiringIn(given) };
}
