import { adoption } from "./adoption";
import { becomingExport } from "./becoming-export";
import { chartFolder } from "./chart-folder";
import { chartRelease } from "./chart-release";
import { chartWebhooks } from "./chart-webhooks";
import { clusterChange } from "./cluster-change";
import { cniLeaving } from "./cni-leaving";
import { crdChange } from "./crd-change";
import { exemptNamespace } from "./exempt-namespace";
import { existingObject } from "./existing-object";
import { exportedSecret } from "./exported-secret";
import { extensionMove } from "./extension-move";
import { extensionRelease } from "./extension-release";
import type { Guard } from "./guard";
import { injectorServer } from "./injector-server";
import { leftOut } from "./left-out";
import { linkHere } from "./link-here";
import { linkName } from "./link-name";
import { linkThere } from "./link-there";
import { meshedNamespace } from "./meshed-namespace";
import { missingIssuer } from "./missing-issuer";
import { missingKind } from "./missing-kind";
import { multiclusterLeaving } from "./multicluster-leaving";
import { namespaceContents } from "./namespace-contents";
import { namespaceGivenUp } from "./namespace-given-up";
import { oneLinkerd } from "./one-linkerd";
import { otherController } from "./other-controller";
import { overlayKinds } from "./overlay-kinds";
import { overlayOwnership } from "./overlay-ownership";
import { providerSettings } from "./provider-settings";
import { readablePem } from "./readable-pem";
import { readableState } from "./readable-state";
import { recordedRoots } from "./recorded-roots";
import { releaseChange } from "./release-change";
import { removal } from "./removal";
import { replacement } from "./replacement";
import { rootChange } from "./root-change";
import { rootFitness } from "./root-fitness";
import { rotationStep } from "./rotation-step";
import { serverConflict } from "./server-conflict";
import { signingRoot } from "./signing-root";
import { suppliedCertificate } from "./supplied-certificate";
import { trustDomain } from "./trust-domain";
import { valueSpelling } from "./value-spelling";

/** Every reason to refuse an update whose args are valid, in the order of the manual's table. */
export const GUARDS: readonly Guard[] = [
  readableState,
  leftOut,
  providerSettings,
  clusterChange,
  becomingExport,
  existingObject,
  adoption,
  replacement,
  removal,
  otherController,
  missingKind,
  exemptNamespace,
  namespaceGivenUp,
  oneLinkerd,
  trustDomain,
  injectorServer,
  chartFolder,
  chartRelease,
  chartWebhooks,
  valueSpelling,
  releaseChange,
  crdChange,
  extensionMove,
  extensionRelease,
  namespaceContents,
  cniLeaving,
  multiclusterLeaving,
  rootChange,
  rootFitness,
  rotationStep,
  recordedRoots,
  signingRoot,
  readablePem,
  suppliedCertificate,
  missingIssuer,
  overlayOwnership,
  overlayKinds,
  exportedSecret,
  linkName,
  linkHere,
  linkThere,
  meshedNamespace,
  serverConflict,
];
