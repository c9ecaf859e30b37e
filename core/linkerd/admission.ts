/** What the API server can tell of a webhook. */

/** What stands behind a Service. */
export type Backing = "ready" | "noEndpoints" | "noService";

/** Why the API server could not call a webhook. */
export type CallFault = Exclude<Backing, "ready"> | "timeout" | "certificate" | "other";

/** What became of a trial pod that asks for a proxy. Each `reason` is the server's own, and only for showing. */
export type Admission =
  | { readonly result: "injected" }
  /** The webhook is absent, skips this pod, or could not be called and fails open. */
  | { readonly result: "notInjected" }
  /** The webhook could not be called, and fails closed. */
  | { readonly result: "unreachable"; readonly cause: CallFault; readonly reason: string }
  /** By a quota, Pod Security, a missing namespace or the like. `webhook` names one that refused, or another that failed. */
  | { readonly result: "denied"; readonly webhook?: string; readonly reason: string }
  /** The account may not create pods there, which a dry run needs too. */
  | { readonly result: "forbidden"; readonly reason: string };
