import { hoursBetween, nearsItsEnd } from "../core/pki/lifetimes";
import { readPrivateKey } from "../core/pki/pem";
import { type Problem, under, when } from "../core/problems";
import { endingAdvice } from "../core/rotation/words";
import { rfc3339 } from "../core/time";
import type { RootReading, RootSetReading } from "./declarations";
import { type Guard, known, warnIf } from "./guard";

const ROTATE = "A root never changes under its name. Put it back, and rotate: add the new root under a new name.";
const REPLACE_EXPIRED = "The old one has expired. In one update, remove this name and give the new root another.";

export const rootChange: Guard<"roots"> = {
  name: "root-change",
  refuses:
    "Another certificate or lifetime under a root's name, and a root that has expired, lost its key or is no CA.",
  about: "roots",
  async judge({ path, set }, { now }) {
    const { roots } = await set;
    const problems = rootSetProblems(await set, now);
    if (problems.length > 0) return under(path, problems);
    return roots.flatMap(({ name, generated, certificate }) => {
      // A root that this update will generate is sound.
      const root = generated ? certificate : known(`${path && `${path}.`}authorities.${name}.certPem`, certificate);
      const fix = "Rotate: add a new root, make it the signer, remove this one.";
      return root ? warnIf(nearsItsEnd(root, now), `${endingAdvice(name, root)} ${fix}`) : [];
    });
  },
};

export function rootSetProblems({ roots, abandon }: RootSetReading, now: Date): Problem[] {
  return roots.flatMap((root) => {
    const isListed = root.certificate && abandon.includes(root.certificate.fingerprint);
    return under(`authorities.${root.name}`, [
      ...(root.generated ? generatedProblems(root, now) : suppliedProblems(root, now)),
      ...when(isListed, "", "is listed in abandon: remove it from one of the two"),
    ]);
  });
}

function generatedProblems(
  { certificate, generated: { keyPem, validityHours } = {} }: RootReading,
  now: Date,
): Problem[] {
  if (!certificate) return [];
  const { notBefore, notAfter, fingerprint } = certificate;
  const actualHours = Math.round(hoursBetween(notBefore, notAfter));
  return [
    ...when(
      !keyPem || !certificate.matchesKey(readPrivateKey(keyPem).key),
      "",
      "no longer has its key in the state. Restore the state, or supply the root as `meshwright adopt` prints it, with issuer.fromCluster, and rotate to a new one.",
    ),
    ...when(
      validityHours !== undefined && validityHours !== actualHours,
      "validityHours",
      `${validityHours} would replace the root, which was issued for ${actualHours}. ${ROTATE}`,
    ),
    ...when(
      now > notAfter,
      "",
      `expired on ${rfc3339(notAfter)}. Replace it with a root of another name, and list ${fingerprint} in abandon.`,
    ),
  ];
}

function suppliedProblems({ certificate, supplied }: RootReading, now: Date): Problem[] {
  const { problems = [], pinned } = supplied ?? {};
  const fix = pinned && now > pinned.notAfter ? REPLACE_EXPIRED : ROTATE;
  return [
    ...problems,
    ...when(pinned && pinned.pem !== certificate?.pem, "certPem", `is another certificate than before. ${fix}`),
  ];
}
