/** The end of an adoption: once the mesh works, the old installer's records and the old copy of the issuer's key go. */
import * as pulumi from "@pulumi/pulumi";
import { formerRecords } from "../../cluster/former-install";
import { readConfig } from "../../cluster/rotation";
import { coreRef, describeObject, isSameObject } from "../../core/kubernetes/manifest";
import { isOwnedBy } from "../../core/kubernetes/ownership";
import { ISSUER_SECRET, LEGACY_LAYOUT, TLS_LAYOUT } from "../../core/linkerd/names";
import { configuredValue, dataOf } from "../../core/rotation/live";
import { ifSeen } from "../../guards/guard";
import { onRealEngine } from "../run/engine";
import type { Scope } from "./scope";

/** Of each chart, one of these is declared. */
const SIGNS = ["ConfigMap", "ClusterRole", "CustomResourceDefinition"];

export async function clearFormerInstall(scope: Scope): Promise<void> {
  const { gate, evidence } = scope;
  const [settings] = evidence.declared("adoption");
  const before = settings && onRealEngine() && !gate.isVoid && !scope.run.stoppedBy ? await scope.cluster() : undefined;
  if (!before) return;
  const refs = evidence.declared("object").flatMap(({ object }) => (SIGNS.includes(object.kind) ? [object] : []));
  const reading = Promise.all(refs.map((ref) => before.get(ref))).then((signs) =>
    formerRecords(
      before,
      signs.filter((sign) => sign !== undefined),
    ),
  );
  const { own = [], shared = [] } = (await (evidence.isPreview ? ifSeen(reading) : reading)) ?? {};
  const say = (message: string): void => void pulumi.log.info(message, scope.owner);
  const names = own.map(describeObject).join(", ");
  if (shared.length > 0) {
    const fix = "Never uninstall that release: delete these Secrets once it is of no more use.";
    gate.warn(
      `${shared.map(describeObject).join(", ")} may hold old keys, and record a release with more than Linkerd. ${fix}`,
    );
  }
  if (evidence.isPreview)
    return own.length > 0 ? say(`The update deletes the old installer's records: ${names}.`) : undefined;

  // --target, `refresh` and `destroy` leave some of the mesh to the old installer.
  const [now, ownerId] = [before.afresh(), await evidence.ownerId()];
  const taken = await Promise.all(refs.filter(({ kind }) => kind !== SIGNS[2]).map((ref) => now.get(ref)));
  if (!taken.every((live) => live && isOwnedBy(live, ownerId))) return;
  await Promise.all(own.map((secret) => now.remove(secret)));
  if (own.length > 0) say(`Deleted the old installer's records: ${names}.`);

  const issuer = coreRef("Secret", ISSUER_SECRET, settings!.namespace);
  const isUnread =
    configuredValue(await readConfig(now, settings!.namespace), "identity.issuer.scheme") === TLS_LAYOUT.type;
  const isOurs = scope.objects.some((object) => isSameObject(object, issuer));
  if (!isOurs || !dataOf(await now.get(issuer), LEGACY_LAYOUT.key)) return;
  if (!isUnread)
    return gate.warn(
      `${describeObject(issuer)} still holds the old ${LEGACY_LAYOUT.key}. Once the chart has helmValues, an update with adopt removes it.`,
    );
  const body = { data: { [LEGACY_LAYOUT.certificate]: null, [LEGACY_LAYOUT.key]: null } };
  await now.send(`/api/v1/namespaces/${settings!.namespace}/secrets/${ISSUER_SECRET}`, { method: "PATCH", body });
}
