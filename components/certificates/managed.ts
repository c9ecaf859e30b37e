/** What an update does around one of cert-manager's Certificates: the trial before it, and the wait and check after. */
import * as pulumi from "@pulumi/pulumi";
import { causeOf, type Order, sight, type Sighting, tryOut, untilIssued } from "../../cluster/issuance";
import { describeObject, type Manifest } from "../../core/kubernetes/manifest";
import * as managed from "../../core/pki/cert-manager";
import { endOf, readSupplied } from "../../core/pki/supplied";
import { refuse, when } from "../../core/problems";
import { certificatesIn } from "../../core/rotation/live";
import { rfc3339 } from "../../core/time";
import { peek } from "../scope/inputs";
import { beforeChange } from "../scope/hooks";
import { READ_FROM_STATE } from "../scope/state";
import { type Filled, type Issuing, JUDGED_BY, type Need } from "./source";

/** Refuses a change that the user's issuer could not follow. A mesh that runs is never held up by it. */
export function requireIssuer({ scope }: Issuing, certificate: Manifest, ref: managed.IssuerRef, path: string): void {
  scope.checkCluster(
    async (cluster) => {
      if (managed.isApplied(certificate, await cluster.get(certificate))) return [];
      if (!cluster.isLive)
        return when(true, path, `a new certificate must be checked in the live cluster. Unset ${READ_FROM_STATE}.`);
      const mayYetCome = pulumi.runtime.isDryRun() && (scope.awaitsDependencies || scope.isLate);
      if (mayYetCome || ref.group !== managed.CERT_MANAGER_GROUP) return [];
      const namespace = ref.kind === "Issuer" ? certificate.metadata.namespace : undefined;
      const issuer = { apiVersion: managed.CERT_MANAGER_API, kind: ref.kind, metadata: { name: ref.name, namespace } };
      const elsewhere = namespace
        ? " For a ClusterIssuer, set kind. An Issuer needs the namespace first: make that yourself, and set createNamespace to false."
        : "";
      const fix = `Check the name, and if this stack makes it, name it in dependsOn.${elsewhere}`;
      return when(!(await cluster.get(issuer)), path, `the cluster has no ${describeObject(issuer)}. ${fix}`);
    },
    ["certManager", "namespace"],
  );
}

interface Followed {
  readonly hooks: pulumi.ResourceHookBinding | undefined;
  /** `checked` gives the resources back once what cert-manager made of them has passed. */
  after(resources: pulumi.Resource[]): { filled: Filled; checked: Promise<pulumi.Resource[]> };
}

/** `arg` names the user's issuer. With our own intermediate there is no trial, and a failure is only a warning. */
export function follow(issuing: Issuing, need: Need, certificate: Manifest, arg: string | undefined): Followed {
  const { scope, signer, settings } = issuing;
  const start = Promise.all([scope.target.cluster().catch(() => undefined), signer.checked]).then(
    async ([cluster, { certificate: root }]) => {
      if (!cluster?.isLive) return undefined;
      const judge: Order["judge"] = (pair) => {
        const { certificates, problems } = readSupplied(pair, cluster.now(), CLOCK_SKEW);
        return [...problems, ...(certificates ? need.judge(certificates, root) : [])].map(({ message }) => message);
      };
      const order = { certificate, judge, timeoutSeconds: settings.certManager.timeoutSeconds };
      return { cluster, root, order, before: await sight(cluster, order) };
    },
  );
  scope.check(() => start.then(() => []));

  const stop = (failure: string | undefined): void =>
    refuse(scope.subject, when(failure, `${arg} (for ${need.path})`, scope.marks.redacted(failure ?? "")));
  let trial: Promise<string | undefined> | undefined;
  const tried = (): Promise<string | undefined> =>
    (trial ??= start.then(async (found) => {
      const failure = found && (await tryOut(found.cluster, found.order));
      return failure && `a trial certificate ${failure} The Secret has not changed. ${REPAIR}`;
    }));
  const trying = async (): Promise<void> =>
    stop(managed.isApplied(certificate, (await start)?.before.live) ? undefined : await tried());

  /** Undefined where there is no cluster to see. */
  async function outcomeOf(resources: pulumi.Resource[]): Promise<Standing | typeof TO_COME | undefined> {
    const [found] = await Promise.all([start, scope.passed, peek(resources.map(({ urn }) => urn))]);
    if (!found) return undefined;
    const { cluster, root, order, before } = found;
    let seen: Sighting & { failure?: string } = before;
    if (pulumi.runtime.isDryRun()) {
      const isDue = !managed.isApplied(certificate, before.live) || (arg && before.faults.length > 0);
      if (isDue || scope.marks.awaits("certManager", issuing.path, ...JUDGED_BY)) return TO_COME;
    } else seen = await untilIssued(cluster, order, before, arg ? { veto: tried } : { isBrief: true });
    if (arg) stop(seen.failure && `${seen.failure.startsWith("a trial") ? "" : `${title} `}${seen.failure}`);
    else if (seen.failure) scope.warn(`${title} ${seen.failure}`);

    const file = certificatesIn(seen.certPem);
    if (file.length === 0) return { advice: `${need.path}: cert-manager has not issued it yet.` };
    const expiry = rfc3339(endOf(file, root));
    if (!seen.live || !managed.isOverdue(seen.live, cluster.now())) return { expiry };
    const advice = `${need.path} ends on ${expiry}, and cert-manager has not renewed it: ${await causeOf(cluster, seen.live)}`;
    scope.warn(advice);
    return { expiry, advice };
  }

  const title = describeObject(certificate);
  return {
    hooks: arg ? beforeChange(trying) : undefined,
    after(resources) {
      const outcome = outcomeOf(resources);
      const shown = <Key extends keyof Standing>(key: Key): pulumi.Output<Standing[Key]> =>
        pulumi.output(outcome.then((one) => (one === TO_COME ? pulumi.unknown : one?.[key]))) as never;
      return { filled: { expiry: shown("expiry"), advice: shown("advice") }, checked: outcome.then(() => resources) };
    },
  };
}

type Standing = Partial<Record<keyof Filled, string>>;
const TO_COME = Symbol("to come");
/** The API server's clock is read to the second, and a CA's may be ahead of it. Linkerd's proxies allow as much. */
const CLOCK_SKEW = 20_000;
const REPAIR = "Correct the issuer or the args, and update again.";
