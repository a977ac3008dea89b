// What the server offers; apps/studio/routes.cpp is the other side. Addresses are relative, so they carry the token.

import { type Bytes, decode } from "./bytes";
import type { Gesture, Reply, Trail } from "./diagram/protocol";
import type { Figure, View } from "./figure";
import type { Act, Inputs, Instant, Source } from "./record";
import type { Values } from "./values";

export interface HelpEntry {
  kind: "Statement" | "Function" | "Variable" | "Block";
  topic: string;
  names: string[];
  forms: string[];
  text: string;
}

export interface Introduction {
  folder: string;
  file: string;
  device: string;
  help: HelpEntry[];
  examples: Record<string, string>;
}

export interface Device {
  choice: string;
  name: string;
  /** Why it cannot be used, if so. */
  obstacle: string;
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
  isWhole: boolean;
}

export interface Variable {
  name: string;
  shape: number[];
  /** Then the first subscript is the replica. */
  isReplicated: boolean;
  /** Of an array, only the first few; of copies that are at different times, none. */
  values: (number | null)[];
}

export interface Curve {
  x: string;
  y: string;
  apart: boolean;
  /** Of a run on the portrait of x and y. */
  start?: [number, number];
}

export interface ReportPart {
  kind: "heading" | "prose" | "figure" | "omission" | "output" | "listing" | "diagram";
  /** Of a figure, its JSON; of an omission, the number of figures; of a diagram, its SVG. */
  text: string;
}

/** A program with a syntax error is "unread", and one that has only been read is "idle". */
export type Phase = "unread" | "idle" | "running" | "asking" | "paused" | "failed" | "stopped" | "done";

export interface Snapshot {
  serial: number;
  /** The request that began the run, and the latest one. */
  run: string;
  request: string;
  sources: Record<string, Source>;
  data: Record<string, string>;
  parameters: Values;
  acts: Act[];
  isPreview: boolean;
  /** Some acts of its inputs are still to come. */
  isRepeating: boolean;
  /** Each of those was repeated at its very instant. */
  isFaithful: boolean;
  phase: Phase;
  now: Instant;
  isScattered: boolean;
  /** How a study is getting on. */
  activity: string;
  prompt: string;
  position: string;
  error: Problem | null;
  /** The error is a preview's attempt to write a file. */
  isWithheld: boolean;
  transcript: string;
  variables: Variable[];
  constants: Constant[];
  fitted: Values;
  undrawnCurves: Curve[];
  outline: ReportPart[];
  figures: Figure[];
  omittedFigures: number;
  native: boolean;
  /** That replicas ran on, unless it was the processor. */
  device: string;
}

export type Action =
  | { action: "run"; record: Inputs; speed: number }
  | { action: "enter" | "steer"; line: string }
  | { action: "speed"; speed: number }
  | { action: "pause" | "go" | "stop" };

export interface StoredFile {
  text: string;
  version: string;
}

export interface Disk {
  /** Its name may have changed. */
  folder: string;
  /** Empty for a file that is not there. */
  versions: Record<string, string>;
  /** The same for data files, which are not read for it. */
  stamps: Record<string, string>;
}

export class Refusal extends Error {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(reason);
  }
}

async function call(route: string, query: Record<string, string> = {}, body?: object): Promise<Response> {
  const response = await fetch(`${route}?${new URLSearchParams(query)}`, {
    method: body === undefined ? "GET" : "POST",
    body: body instanceof Blob ? await body.arrayBuffer() : JSON.stringify(body),
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export const server = {
  introduction: async (): Promise<Introduction> => (await call("introduction")).json(),
  manual: async (): Promise<Record<string, string>> => (await call("manual")).json(),
  devices: async (): Promise<Device[]> => (await call("devices")).json(),
  programs: async (): Promise<string[]> => (await call("programs")).json(),
  exists: async (name: string): Promise<boolean> => (await call("exists", { name })).json(),
  versions: async (programs: string[], data: string[]): Promise<Disk> =>
    (await call("versions", {}, { programs, data })).json(),
  /** The name under which to save a program. */
  nameFor: async (typed: string): Promise<string> => (await call("name", { typed })).text(),
  import: async (name: string): Promise<string> => (await call("import", { name })).text(),
  constants: async (inputs: Inputs): Promise<Constant[]> => (await call("constants", {}, inputs)).json(),
  diagram: async <T>(record: Inputs, request: { trail: Trail; gesture?: Gesture; checks?: true }): Promise<Reply<T>> =>
    (await call("diagram", {}, { record, request })).json(),
  /** A diagram as SVG, and those of all the program's blocks for a report. */
  picture: async (sheet: string, inputs: Inputs): Promise<string> => (await call("picture", { sheet }, inputs)).text(),
  pictures: async (inputs: Inputs): Promise<ReportPart[]> => (await call("pictures", {}, inputs)).json(),
  report: async (title: string, parts: ReportPart[]): Promise<string> =>
    (await call("report", { title }, parts)).text(),
  snapshotAfter: async (serial: number): Promise<Snapshot> => (await call("snapshot", { after: `${serial}` })).json(),

  /** A figure of a run, with all that a view of it can show. Null once the server has gone on to another run. */
  async detail(run: string, place: number, view: View | { isZoomable: true }): Promise<Figure | null> {
    return (await call("detail", { run, figure: `${place}` }, view)).json();
  },

  async act(action: Action, run: string, request = ""): Promise<void> {
    await (await call("act", {}, { ...action, run, request })).text();
  },

  /** Makes the run once more, apart from the one on show, and writes its samples to a file. */
  async writeSamples(request: string, name: string, inputs: Inputs): Promise<"exact" | "approximate" | "cancelled"> {
    return (await call("samples", { request, name }, inputs)).json();
  },

  async cancel(request: string): Promise<void> {
    await call("cancel", { request }, {});
  },

  async readBytes(name: string): Promise<{ bytes: Bytes; version: string } | null> {
    const response = await call("file", { name });
    const version = response.headers.get("Version");
    const bytes = new Uint8Array(await response.arrayBuffer());
    return version === null ? null : { bytes, version };
  },

  async read(name: string): Promise<(StoredFile & { bytes: Bytes }) | null> {
    const file = await server.readBytes(name);
    if (file?.bytes.includes(0)) throw new Error(`${name} is in UTF-16, or is no text. Convert it to UTF-8.`);
    return file && { ...file, text: decode(file.bytes) };
  },

  /** Returns the new version. Refused with 409 if the file on disk has another than the given one. */
  async write(name: string, content: Blob, version = ""): Promise<string> {
    return (await call("file", { name, version }, content)).headers.get("Version")!;
  },
};
