export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly id: string;
}

export function family(isRoot: (process: Process) => boolean): Process[];
export function kill(pid: number): void;
export function killFamily(isRoot: (process: Process) => boolean): void;
export function killSession(leader: number): void;
