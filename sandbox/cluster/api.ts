import type { IncomingMessage } from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import type { KubeObject } from "./objects";

export interface Credentials {
  readonly server: string;
  readonly caPem: string;
  readonly token: string;
}

export interface ApiResponse<T> {
  readonly status: number;
  /** Parsed if it is JSON. */
  readonly body: T;
}

/** Kubernetes' REST API by path, as the cluster's administrator. */
export class Api {
  private readonly agent: https.Agent;

  constructor(private readonly credentials: Credentials) {
    this.agent = new https.Agent({ keepAlive: true, ca: credentials.caPem });
  }

  /** Never throws on a status. A string body is sent as it is, and anything else as JSON. */
  async request<T = KubeObject>(
    method: string,
    path: string,
    body?: unknown,
    options: { readonly contentType?: string } = {},
  ): Promise<ApiResponse<T>> {
    const response = await this.open(method, path, body, options.contentType);
    const content = await text(response);
    const isJson = content !== "" && response.headers["content-type"]?.includes("json");
    return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(content) : content };
  }

  /** The object, or undefined if there is none. */
  async get<T = KubeObject>(path: string): Promise<T | undefined> {
    const response = await this.request<T>("GET", path);
    return response.status === 404 ? undefined : succeeded(`GET ${path}`, response);
  }

  async list<T = KubeObject>(path: string): Promise<T[]> {
    return succeeded(`GET ${path}`, await this.request<{ items: T[] }>("GET", path)).items;
  }

  async create<T = KubeObject>(path: string, body: unknown): Promise<T> {
    return succeeded(`POST ${path}`, await this.request<T>("POST", path, body));
  }

  async patch<T = KubeObject>(path: string, mergePatch: unknown): Promise<T> {
    return succeeded(`PATCH ${path}`, await this.request<T>("PATCH", path, mergePatch));
  }

  async delete<T = KubeObject>(path: string): Promise<T> {
    return succeeded(`DELETE ${path}`, await this.request<T>("DELETE", path));
  }

  /** The response as a stream. */
  open(method: string, path: string, body?: unknown, contentType?: string): Promise<IncomingMessage> {
    const payload = body === undefined ? "" : typeof body === "string" ? body : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.credentials.token}`,
      "content-type": contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json"),
      "content-length": Buffer.byteLength(payload),
    };
    return new Promise((resolve, reject) => {
      https
        .request(this.credentials.server, { method, path, headers, agent: this.agent }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }

  close(): void {
    this.agent.destroy();
  }
}

function succeeded<T>(request: string, { status, body }: ApiResponse<T>): T {
  if (status >= 300) throw new Error(`${request}: ${status} ${(body as { message?: string }).message ?? String(body)}`);
  return body;
}
