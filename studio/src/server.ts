// What the server offers; apps/studio/routes.cpp is the other side. Addresses are relative, so they carry the token.

import type { Figure } from "./figure";

export interface HelpEntry {
  kind: "Statement" | "Function" | "Variable" | "Block";
  names: string[];
  forms: string[];
  text: string;
}

export interface Introduction {
  folder: string;
  file: string;
  help: HelpEntry[];
  examples: Record<string, string>;
}

export interface Place {
  file: string;
  line: number;
  column: number;
}

export interface Problem extends Place {
  message: string;
  hint: string;
  text: string;
}

export interface Constant extends Place {
  name: string;
  value: number;
}

export interface Variable {
  name: string;
  shape: number[];
  /** Of an array, only the first few. */
  values: (number | null)[];
}

export interface Curve {
  x: string;
  y: string;
  apart: boolean;
}

export type Phase = "done" | "running" | "asking" | "paused" | "failed";

export interface Snapshot {
  serial: number;
  request: string;
  phase: Phase;
  time: number | null;
  fractionDone: number | null;
  prompt: string;
  position: string;
  error: Problem | null;
  withheld: boolean;
  transcript: string;
  variables: Variable[];
  constants: Constant[];
  figures: Figure[];
  omittedFigures: number;
  steps: number;
  native: boolean;
  buildSeconds: number;
  runSeconds: number;
}

export interface RunOptions {
  /** Reads included files again. */
  reload?: boolean;
  /** May not write files. */
  preview?: boolean;
  csv?: string;
}

export type Action =
  | ({ action: "run"; name: string; text: string; parameters: Record<string, number>; curves: Curve[] } & RunOptions)
  | { action: "enter"; line: string; quiet?: boolean }
  | { action: "speed"; speed: number }
  | { action: "pause" | "go" | "stop" };

export interface StoredFile {
  text: string;
  version: string;
}

export class Refusal extends Error {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(reason);
  }
}

async function call(route: string, query: Record<string, string> = {}, body?: string): Promise<Response> {
  const response = await fetch(`${route}?${new URLSearchParams(query)}`, {
    method: body === undefined ? "GET" : "POST",
    body,
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/** Programs from before UTF-8 have accents in their comments too. */
function decode(bytes: ArrayBuffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

export const server = {
  introduction: async (): Promise<Introduction> => (await call("introduction")).json(),
  programs: async (): Promise<string[]> => (await call("programs")).json(),
  exists: async (name: string): Promise<boolean> => (await call("exists", { name })).json(),
  import: async (name: string): Promise<string> => (await call("import", { name })).text(),
  diagram: async (block: string): Promise<string> => (await call("diagram", { block })).text(),
  report: async (): Promise<Blob> => (await call("report")).blob(),
  snapshotAfter: async (serial: number): Promise<Snapshot> => (await call("snapshot", { after: `${serial}` })).json(),

  async act(action: Action, request = ""): Promise<void> {
    await (await call("act", {}, JSON.stringify({ ...action, request }))).text();
  },

  async read(name: string): Promise<StoredFile | null> {
    const response = await call("file", { name });
    const version = response.headers.get("Version");
    const text = decode(await response.arrayBuffer());
    return version === null ? null : { text, version };
  },

  /** Returns the new version. Refused with 409 if the file on disk has another than the given one. */
  async write(name: string, { text, version }: StoredFile): Promise<string> {
    return (await call("file", { name, version }, text)).headers.get("Version")!;
  },
};
