// A result as the parts of a report, which the server turns into a page.

import type { Figure } from "./figure";
import { labelsOf, type Pin } from "./pins";
import {
  changesOf,
  describeAct,
  endingOf,
  equations,
  nameOf,
  type Result,
  type RunRecord,
  writtenValues,
} from "./record";
import { type ReportPart, server } from "./server";

/** Of the JSON of all figures. The server takes a report of up to 32 MB. */
const MOST_DETAIL = 20e6;

/** With the detail that zooming needs, as far as there is room. A run under way has gone beyond its record. */
export async function zoomableFigures({ record, figures }: Pick<Result, "record" | "figures">): Promise<Figure[]> {
  const all = [...figures];
  let room = MOST_DETAIL;
  for (const [place, { moreDetail }] of figures.entries()) {
    if (!moreDetail || record.phase === "running" || room < 0) continue;
    const detailed = await server.detail(record.run, place, { isZoomable: true });
    room -= JSON.stringify(detailed).length;
    if (detailed && room >= 0) all[place] = detailed;
  }
  return all;
}

const part = (kind: ReportPart["kind"], text: string): ReportPart => ({ kind, text });

const section = (heading: string, parts: ReportPart[]): ReportPart[] =>
  parts.length > 0 ? [part("heading", heading), ...parts] : [];

function account(record: RunRecord): ReportPart[] {
  const sentence = (lead: string, items: string[]) => (items.length > 0 ? [`${lead}: ${items.join(", ")}.`] : []);
  return [
    ...sentence("Values used in place of the program's", equations(record, record.parameters)),
    ...sentence("Changed by hand", changesOf(record).map(describeAct)),
    ...sentence("Runs were added", record.curves.filter(({ start }) => start).map(nameOf)),
    `${endingOf(record)}.`,
  ].map((text) => part("prose", text));
}

/** Of the texts that `known` lacks. */
function listings(record: RunRecord, known?: RunRecord): ReportPart[] {
  const textsOf = ({ name, text, sources }: RunRecord) => ({ [name]: { text }, ...sources });
  return Object.entries(textsOf(record))
    .filter(([name, { text }]) => !known || textsOf(known)[name]?.text !== text)
    .flatMap(([name, { text }]) => [part("prose", name), part("listing", text)]);
}

/** `figures` are the result's, with the pins. Those are described by how they differ from the listing. */
export function reportOf(
  { record, outline, transcript }: Result,
  figures: Figure[],
  pins: Pin[],
  diagrams: ReportPart[],
): ReportPart[] {
  const labels = labelsOf(pins, {
    text: record.text,
    written: writtenValues(record.constants),
    parameters: {},
    wouldInclude: (name, { text }) => record.sources[name]?.text === text,
    wouldRead: (name, stamp) => stamp === (record.data[name] ?? stamp),
  });
  const pinned = pins.flatMap((pin, place) => [
    part("prose", labels[place]),
    ...(labels[place].includes("earlier text") ? listings(pin.record, record) : []),
  ]);
  let place = 0;
  return [
    ...outline.map(({ kind, text }) => part(kind, kind === "figure" ? JSON.stringify(figures[place++]) : text)),
    ...section("This run", account(record)),
    ...section("Pinned runs", pinned),
    ...section("Output", transcript ? [part("output", transcript)] : []),
    ...diagrams,
    ...section("Program", listings(record)),
  ];
}
