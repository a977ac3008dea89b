// Between a diagram and its program's text.

import type { ChangeSpec } from "@codemirror/state";
import { diffLines } from "diff";
import type { Drawing, Fault, Span } from "./protocol";

export const NEW_DIAGRAM = `-- Drag parts in, and wire them. A click on a wire plots its signal.
BLOCK Model(; out)
  r = Step(1)
  out = r
  dispt r
  -- layout: r 0 0, out:out 700 20, scope:1 700 70
  end

t = 0 | TMAX = 20 | NN = 1001
drun

DYNAMIC
out = Model()
`;

/** Positions change no result. */
export const withoutLayout = (text: string): string => text.replace(/\n[ \t]*-- layout:.*(?<![_\s])[ \t]*$/gm, "");

/** Small ones, so that the cursor and the scroll position stay. */
export function changesBetween(before: string, after: string): ChangeSpec[] {
  let from = 0;
  return diffLines(before, after).flatMap(({ added, removed, value }): ChangeSpec[] => {
    if (added) return [{ from, insert: value }];
    from += value.length;
    return removed ? [{ from: from - value.length, to: from }] : [];
  });
}

const compare = (a: [number, number], b: [number, number]): number => a[0] - b[0] || a[1] - b[1];

export function sheetAt({ sheets }: Drawing, line: number): string | undefined {
  return sheets.findLast(({ span }) => span && span.from[0] <= line && line <= span.to[0])?.name;
}

/** The innermost part that is written there, or else one that calls the block in which that place lies. */
export function partAt(drawing: Drawing, { line, column }: Fault): string | undefined {
  const innermost = (holds: (span: Span) => boolean) =>
    Object.entries(drawing.spans)
      .filter(([, span]) => holds(span))
      .toSorted(([, a], [, b]) => compare(a.from, b.from) || compare(b.to, a.to))
      .at(-1)?.[0];
  const sheet = sheetAt(drawing, line);
  return (
    innermost(({ from, to }) => compare(from, [line, column]) <= 0 && compare([line, column], to) <= 0) ??
    innermost(({ from, to }) => from[0] === line && to[0] === line) ??
    drawing.parts.find(({ block }) => block === sheet)?.id
  );
}
