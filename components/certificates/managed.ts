/** What an update does around one of cert-manager's Certificates: the trial before it, and the wait and check after. */
import * as pulumi from "@pulumi/pulumi";
import {
  causeOf,
  type CertificateReading,
  type Order,
  readCertificate,
  tryOut,
  untilIssued,
} from "../../cluster/issuance";
import { describeObject, type Manifest } from "../../core/kubernetes/manifest";
import { JUDGED_BY } from "../../core/linkerd/names";
import * as managed from "../../core/pki/cert-manager";
import { endOf, readSupplied } from "../../core/pki/supplied";
import { type Problem, when } from "../../core/problems";
import { certificatesIn } from "../../core/rotation/live";
import { rfc3339 } from "../../core/time";
import { ifSeen } from "../../guards/guard";
import { peek } from "../scope/inputs";
import type { Filled, Issuing, Need } from "./source";

interface Followed {
  readonly hooks: pulumi.ResourceHookBinding;
  /** `checked` gives the resources back once what cert-manager made of them has passed. */
  after(resources: pulumi.Resource[]): { filled: Filled; checked: Promise<pulumi.Resource[]> };
}

/** `arg` names the user's issuer. Under the mesh's own intermediate there is no trial. */
export function follow(issuing: Issuing, need: Need, certificate: Manifest, arg: string | undefined): Followed {
  const { scope, signer, settings } = issuing;
  const { gate } = scope;
  const title = describeObject(certificate);
  const start = Promise.all([scope.cluster(), signer.reading]).then(async ([cluster, { certificate: root }]) => {
    if (!cluster) return undefined;
    const judge: Order["judge"] = (pair) => {
      const { certificates, problems } = readSupplied(pair, cluster.now(), CLOCK_SKEW);
      return [...problems, ...(certificates ? need.judge(certificates, root) : [])].map(({ message }) => message);
    };
    const order = { certificate, judge, timeoutSeconds: settings.certManager.timeoutSeconds };
    const before = await readCertificate(cluster, order);
    return { cluster, root, order, before, isApplied: managed.isApplied(certificate, before.live) };
  });
  // cert-manager must be told to reissue what is unfit, and no resource changes for that.
  scope.writes.push({ isDue: () => start.then((found) => !!found?.isApplied && found.before.faults.length > 0) });

  const failed = (failure: string | undefined): Problem[] =>
    when(failure, `${arg ?? "certManager"} (for ${need.path})`, failure!);
  let trial: Promise<string | undefined> | undefined;
  const tried = (): Promise<string | undefined> =>
    (trial ??= start.then(async (found) => {
      const failure = found && (await tryOut(found.cluster, found.order));
      return failure && `a trial certificate ${failure} The Secret has not changed. ${REPAIR}`;
    }));
  const trying = arg ? gate.hook(async () => ((await start)?.isApplied ? [] : failed(await tried()))) : [];

  /** Undefined where there is no cluster to see. */
  async function outcomeOf(resources: pulumi.Resource[]): Promise<Standing | typeof TO_COME | undefined> {
    const [found] = await Promise.all([ifSeen(start), gate.passed, peek(resources.map(({ urn }) => urn))]);
    if (!found) return undefined;
    const { cluster, root, order, before, isApplied } = found;
    const isDue =
      !isApplied || before.faults.length > 0 || scope.marks.isUnknown("certManager", issuing.path, ...JUDGED_BY);
    if (gate.isVoid || (isDue && pulumi.runtime.isDryRun())) return TO_COME;
    const seen: CertificateReading & { failure?: string } = isDue
      ? await untilIssued(cluster, order, before, arg ? tried : undefined)
      : before;
    if (seen.failure) {
      await gate.refuse(failed((await trial) ?? `${title} ${seen.failure}`));
      return TO_COME;
    }

    const expiry = rfc3339(endOf(certificatesIn(seen.certPem), root));
    if (!seen.live || !managed.isOverdue(seen.live, cluster.now())) return { expiry };
    const advice = `${need.path} ends on ${expiry}, and cert-manager has not renewed it: ${await causeOf(cluster, seen.live)}`;
    scope.gate.warn(advice);
    return { expiry, advice };
  }

  return {
    hooks: { beforeCreate: trying, beforeUpdate: trying },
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
