/** One request to the API server, with the patience of client-go. */
import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../core/time";
import { type Answer, ClusterError, type Request } from "./cluster";
import { Limit } from "./limit";

/** A way to reach the API server. */
export interface Route {
  /** It may have a path, below which the API lies. */
  readonly server: URL;
  options(): Promise<https.RequestOptions & { headers?: http.OutgoingHttpHeaders }>;
  /** The server has refused the credentials that `options` gave. */
  refused?(): void;
}

const TIMEOUT = 60 * SECOND;
const MOST_RETRIES = 10;
/** For a fault that does not say when to come back. client-go gives up at once, and its callers try again. */
const UNASKED_RETRIES = 3;
/** As many as a route keeps connections. */
const MOST_AT_ONCE = 4;
const LONGEST_MESSAGE = 1000;
const limits = new WeakMap<Route, Limit>();

export async function request<T>(route: Route, path: string, details: Request = {}): Promise<Answer<T>> {
  const base = route.server.pathname.replace(/\/+$/, "");
  let url = new URL(base + path, route.server);
  const limit = limits.get(route) ?? new Limit(MOST_AT_ONCE);
  limits.set(route, limit);
  try {
    for (let retries = 0; ; retries++) {
      // Its time starts with its turn, so a long queue fails no request.
      const response = await limit
        .run(() => send(route, url, details))
        .catch((error: NodeJS.ErrnoException) => {
          if (error.code !== "ECONNRESET" || retries >= UNASKED_RETRIES) throw error;
        });
      const { status = 503, headers = {}, content = "" } = response ?? {};
      if (status < 300) return { status, body: JSON.parse(content) as T, date: headers.date };
      const message = messageIn(content);
      if ([404, 409, details.expected].flat().includes(status)) return { status, message, date: headers.date };

      const moved = status < 400 && headers.location ? new URL(headers.location, url) : undefined;
      const asked = parseInt(headers["retry-after"] ?? "");
      if (moved?.origin === url.origin && retries < MOST_RETRIES) url = moved;
      else if (status === 401 && retries === 0) route.refused?.();
      else if ((status === 429 || status >= 500) && retries < (asked >= 0 ? MOST_RETRIES : UNASKED_RETRIES))
        await sleep(Math.min(asked >= 0 ? asked * SECOND : SECOND, TIMEOUT));
      else throw new Error(`${status} ${http.STATUS_CODES[status]}${message ? `: ${message}` : ""}`);
    }
  } catch (error) {
    // The message of an AggregateError, as for a name with two addresses, is empty; that of a SyntaxError quotes the body.
    const { message, code } = error as NodeJS.ErrnoException;
    const cause = error instanceof SyntaxError ? "the answer is not JSON" : message || code;
    throw new ClusterError(`${details.method ?? "GET"} ${url.origin}${url.pathname}: ${cause}`);
  }
}

/** Only a Status is quoted: a gateway's own error page may repeat the request's headers. */
function messageIn(content: string): string | undefined {
  try {
    const { kind, message } = JSON.parse(content) as { kind?: string; message?: string };
    return kind === "Status" ? message?.replace(/\s+/g, " ").trim().slice(0, LONGEST_MESSAGE) : undefined;
  } catch {
    return undefined;
  }
}

async function send(
  route: Route,
  url: URL,
  { accept = "application/json", method, body, isApply }: Request,
): Promise<{ status?: number; headers: http.IncomingHttpHeaders; content: string }> {
  const options = await route.options();
  const patch = isApply ? "application/apply-patch+yaml" : "application/merge-patch+json";
  const type = method === "PATCH" ? patch : "application/json";
  const settings = {
    ...options,
    method,
    headers: { ...options.headers, accept, ...(body && { "content-type": type }) },
    signal: AbortSignal.timeout(TIMEOUT),
  };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const outgoing = (url.protocol === "http:" ? http : https).request(url, settings, resolve);
    outgoing.on("error", reject).end(JSON.stringify(body));
  });
  return { status: response.statusCode, headers: response.headers, content: await text(response) };
}
