// All that a result was made from, and what follows from that. apps/studio/record.hpp is the other side.

import { formatNumber } from "./dom";
import type { Figure } from "./figure";
import type { Constant, Curve, Phase, ReportPart, Snapshot } from "./server";
import { type Values, valuesWritten } from "./values";

/** The text of an included file. */
export interface Source {
  text: string;
  /** Of the file that it was read from, and empty if there is none. Null for the text of a tab. */
  version: string | null;
}

/** How far the script's simulation runs have come. */
export interface Instant {
  run: number;
  steps: number;
  share: number | null;
  time: number | null;
  isExact: boolean;
}

/** Something that the user did to a run. */
export interface Act {
  kind: "enter" | "steer" | "answer" | "pause" | "go" | "stop" | "watch";
  line: string;
  at: Instant;
  breaksIn: boolean;
  hasFailed: boolean;
  /** It came among copies at different times, so only a later run has it. */
  isDeferred?: boolean;
  /** That the line has assigned. */
  values: Values;
}

/** What the server needs to make a run, or to repeat one. */
export interface Inputs {
  name: string;
  text: string;
  sources: Record<string, Source>;
  /** The stamps of the files that the run has read and not written. */
  data: Record<string, string>;
  parameters: Values;
  curves: Curve[];
  acts: Act[];
  /** Where replicas run, which changes no result. */
  device: string;
  /** The user has not asked for this run, so it may not write files. */
  isPreview: boolean;
  /** The program is only read. */
  isIdle: boolean;
}

export interface RunRecord extends Inputs {
  run: string;
  constants: Constant[];
  fitted: Values;
  phase: Phase;
  now: Instant;
  /** Its copies were at different times when it halted. */
  isScattered: boolean;
}

export interface Result {
  record: RunRecord;
  figures: Figure[];
  outline: ReportPart[];
  transcript: string;
}

/** The program as it stands, to compare records with. */
export interface Present {
  text: string;
  written: Values;
  parameters: Values;
  wouldInclude(name: string, source: Source): boolean;
  wouldRead(name: string, stamp: string): boolean;
}

/** Those that the user has done. */
export const ownActs = ({ acts }: Inputs): Act[] => acts.filter(({ kind }) => kind !== "watch");

export function resultOf(inputs: Inputs, snapshot: Snapshot): Result {
  const { run, sources, data, parameters, isPreview, constants, phase, now, isScattered } = snapshot;
  const acts = snapshot.isRepeating ? ownActs(inputs) : snapshot.acts;
  const isTyped = (name: string) => acts.some(({ values }) => name in values);
  const fitted = Object.fromEntries(Object.entries(snapshot.fitted).filter(([name]) => !isTyped(name)));
  return {
    record: { ...inputs, run, sources, data, parameters, acts, isPreview, constants, fitted, phase, now, isScattered },
    figures: snapshot.figures,
    outline: snapshot.outline,
    transcript: snapshot.transcript,
  };
}

export const isUnderWay = ({ phase }: RunRecord): boolean => ["running", "asking", "paused"].includes(phase);

/** The inputs that make the record's run again. One that is under way hurries as far as it had come. */
export function repeatOf(record: RunRecord): Inputs {
  const watch: Act = { kind: "watch", line: "", at: record.now, breaksIn: true, hasFailed: false, values: {} };
  return { ...record, acts: record.phase === "running" ? [...record.acts, watch] : record.acts };
}

/** The lines that have had a say in its runs, which those typed after the last step have not. */
export function changesOf(record: RunRecord): Act[] {
  const { now } = record;
  const hasActed = ({ kind, at, isDeferred }: Act) =>
    kind === "answer" || now.run > at.run || (!isDeferred && (isUnderWay(record) || now.steps > at.steps));
  return record.acts.filter((act) => act.line !== "" && !act.hasFailed && hasActed(act));
}

export const isSteered = (record: RunRecord): boolean =>
  changesOf(record).some(({ values }) => Object.keys(values).length > 0);

export const writtenValues = (constants: Constant[]): Values =>
  Object.fromEntries(constants.map(({ name, value }) => [name, value]));

const startingValues = (record: RunRecord): Values => ({ ...writtenValues(record.constants), ...record.parameters });

/** Of values that the record began with. One that a search has replaced was only its guess. */
export function equations({ fitted }: RunRecord, values: Values): string[] {
  return Object.entries(values).map(([name, value]) =>
    name in fitted
      ? `${name} = ${formatNumber(fitted[name])} (fitted from ${formatNumber(value, 15)})`
      : `${name} = ${formatNumber(value, 15)}`,
  );
}

/** Of the values that it began with, those that the program as it stands does not give. */
export function departures(record: RunRecord, { written }: Pick<Present, "written">): Values {
  const differs = ([name, value]: [string, number]) =>
    name in written ? written[name] !== value : name in record.parameters;
  return Object.fromEntries(Object.entries(startingValues(record)).filter(differs));
}

/** The file whose text differs from the record's in more than the values of its constants, if there is one. */
export function changedFile(record: RunRecord, present: Present): string | undefined {
  if (valuesWritten(present.text, record) === null) return record.name;
  return Object.entries(record.sources).find(([name, source]) => !present.wouldInclude(name, source))?.[0];
}

/** The data files that are no longer as the run read them. */
export function changedData({ data }: RunRecord, present: Present): string[] {
  return Object.keys(data).filter((name) => !present.wouldRead(name, data[name]));
}

/** Why the program as it stands would not give this result, or nothing if it would. */
export function staleness(record: RunRecord, present: Present): string {
  const file = changedFile(record, present) ?? changedData(record, present).at(0);
  if (file !== undefined) return `From before ${file} changed`;
  const used: Values = Object.assign(startingValues(record), ...changesOf(record).map(({ values }) => values));
  const wanted = { ...valuesWritten(present.text, record), ...present.parameters };
  const moved = record.constants
    .filter(({ name }) => used[name] !== wanted[name])
    .map(({ name }) => [name, used[name]]);
  return moved.length > 0 ? `From a run with ${equations(record, Object.fromEntries(moved)).join(", ")}` : "";
}

export function nameOf({ x, y, apart, start }: Curve): string {
  if (start) return `from ${x} = ${start[0]}, ${y} = ${start[1]}`;
  return apart ? `${y} against ${x}` : y;
}

export function describeAct({ kind, line, at }: Act): string {
  return kind === "answer" ? `input ${line}` : `${line} at t = ${formatNumber(at.time)}`;
}

export function endingOf({ phase, now, isScattered }: RunRecord): string {
  const time = `t = ${formatNumber(now.time)}`;
  const place = `${isScattered ? "near" : "at"} ${time}`;
  const endings: Record<Phase, string> = {
    unread: "Not run",
    idle: "Not run",
    running: `Running, ${time}`,
    asking: "Waiting for input",
    paused: `Paused ${place}`,
    failed: `Failed ${place}`,
    stopped: `Stopped ${place}`,
    done: `Ended at ${time}`,
  };
  return endings[phase];
}
