import { count } from "./problems";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function rfc3339(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, "Z");
}

export function later(time: Date, milliseconds: number): Date {
  return new Date(time.getTime() + milliseconds);
}

/** A duration in its largest useful unit. Days round down, as time left should; the rest up, as a wait should. */
export function describeDuration(milliseconds: number): string {
  if (milliseconds >= 3 * DAY) return count(Math.floor(milliseconds / DAY), "day");
  if (milliseconds >= 2 * HOUR) return count(Math.ceil(milliseconds / HOUR), "hour");
  if (milliseconds >= 2 * MINUTE) return count(Math.ceil(milliseconds / MINUTE), "minute");
  return count(Math.ceil(milliseconds / SECOND), "second");
}

const GO_UNITS: Readonly<Record<string, number>> = { h: HOUR, m: MINUTE, s: SECOND, ms: 1 };

/** A duration as Linkerd's values write it, such as `24h0m0s`, in milliseconds; undefined if it is not one. */
export function parseGoDuration(text: unknown): number | undefined {
  if (typeof text !== "string" || !/^(\d+(\.\d+)?(h|ms|m|s))+$/.test(text)) return undefined;
  const terms = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  return terms.reduce((sum, [, amount, unit]) => sum + Number(amount) * GO_UNITS[unit!]!, 0);
}
