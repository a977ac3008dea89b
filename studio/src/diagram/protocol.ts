// What the server says of a diagram, and what it can do to one. src/diagram/protocol.cpp is the other side.

import type { Problem } from "../server";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Place {
  box: Box;
  isFlipped: boolean;
}

/** An input or an output, by its number. For a part's own setting that is -1. */
export interface Port {
  part: string;
  port: number;
}

export interface Caption {
  text: string;
  at: Point;
  anchor: "start" | "middle" | "end";
  style: string;
  /** What editing it changes. */
  field: "" | "setting" | "input" | "name";
  port: number;
}

export interface Part extends Place {
  id: string;
  kind: string;
  title: string;
  /** A gain, a formula, or the signs of a sum. */
  setting: string;
  /** That it calls, if that has a diagram of its own. */
  block: string;
  problem: string;
  frame: string;
  strokes: { path: string; style: string }[];
  captions: Caption[];
  /** The text is a signal's name or a parameter's value. */
  inputs: { at: Point; label: string; text: string; state: "open" | "wired" | "value" | "spare" }[];
  outputs: { at: Point; signal: string; isNamed: boolean }[];
}

export interface Wire {
  from: Port;
  to: Port;
  signal: string;
  /** A later line of the segment assigns the same name, so no variable keeps this value. */
  isOverwritten: boolean;
  route: Point[];
  line: string;
  tips: string;
}

/** Lines and columns. */
export interface Span {
  from: [number, number];
  to: [number, number];
}

/** The way from a segment to one instance of a block: each sheet, and the part that calls it. */
export type Trail = { sheet: string; part: string }[];

export interface Entry {
  name: string;
  group: string;
  help: string;
}

export interface Drawing {
  trail: Trail;
  sheets: { name: string; span?: Span }[];
  isSegment: boolean;
  /** It is in this file, so its parts can be moved and their parameters changed. */
  isOwn: boolean;
  /** Why parts cannot be added, wired or removed, if they cannot. */
  lock: string;
  parts: Part[];
  spans: Record<string, Span>;
  wires: Wire[];
  palette: Entry[];
}

export type Fault = Pick<Problem, "file" | "line" | "column" | "message">;

export interface Checks {
  /** The ends of the wires in algebraic loops. */
  loops: Port[];
  note: string;
  problem: Fault | null;
}

export type Gesture =
  | { kind: "add"; entry: string; at: Point; into?: Port }
  | { kind: "connect"; from: Port; to: Port }
  | { kind: "set"; at: Port; text: string }
  | { kind: "rename"; at: Port; name: string }
  | { kind: "move"; places: Record<string, Place> }
  | { kind: "delete"; parts: string[]; wires: Port[] }
  | { kind: "copy"; parts: string[] }
  | { kind: "paste"; text: string; at: Point }
  | { kind: "group"; parts: string[]; name: string }
  | { kind: "tidy" };

export interface Outcome {
  text: string;
  clipboard: string;
  selection: string[];
  /** The new names of the signals that have changed; empty for those that are gone. */
  signals: Record<string, string>;
  drawing: Drawing;
}

export type Reply<T> = T | { error: Problem };

export const GRID = 10;

export const keyOf = ({ part, port }: Port): string => `${part} ${port}`;
