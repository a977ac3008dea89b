import { type PointerEvent, type ReactElement, useRef, useState } from "react";
import { byId } from "../dom";
import type { HelpEntry } from "../server";
import { useActions } from "./context";
import { stepThrough } from "./menu";
import type { Entry, Point } from "./protocol";

/** A press that moves less than this many pixels is a click. */
const LEAST_DRAG = 6;

/** Those whose names fit come first. */
function search(entries: Entry[], query: string): Entry[] {
  const words = query.toLowerCase().split(/\s+/);
  const fits = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const rank = ({ name }: Entry) => (name.toLowerCase() === query.toLowerCase() ? 0 : fits(name) ? 1 : 2);
  return entries
    .filter(({ name, group, help }) => fits(`${name} ${group} ${help}`))
    .toSorted((a, b) => rank(a) - rank(b));
}

/** The library's blocks go under the manual's headings. */
function grouped(entries: Entry[], manual: HelpEntry[]): Entry[] {
  const topicOf = (name: string) => manual.find(({ kind, names }) => kind === "Block" && names.includes(name))?.topic;
  const all = entries.map((entry) =>
    entry.group === "Library" ? { ...entry, group: topicOf(entry.name) ?? "" } : entry,
  );
  const groups = [...new Set([...all.map(({ group }) => group).filter(Boolean), ""])];
  return groups.flatMap((group) =>
    all.filter((entry) => entry.group === group).map((entry) => ({ ...entry, group: group || "Helpers" })),
  );
}

export function Palette({ entries, manual }: { entries: Entry[]; manual: HelpEntry[] }): ReactElement {
  const actions = useActions();
  const [query, setQuery] = useState("");
  const [ghost, setGhost] = useState<(Point & { name: string }) | null>(null);
  const press = useRef<Point>({ x: 0, y: 0 });
  const all = grouped(entries, manual);
  const shown = query.trim() ? search(all, query.trim()) : all;

  const drag = ({ currentTarget, pointerId, clientX: x, clientY: y }: PointerEvent, name: string) => {
    const isFar = Math.hypot(x - press.current.x, y - press.current.y) >= LEAST_DRAG;
    if (currentTarget.hasPointerCapture(pointerId) && (ghost || isFar)) setGhost({ x, y, name });
  };
  // The captured pointer makes a click of a drop too.
  const take = (name: string) => {
    setGhost(null);
    if (!ghost) void actions.add(name);
    else if (document.elementsFromPoint(ghost.x, ghost.y).includes(byId("canvas"))) void actions.add(name, ghost);
  };

  return (
    <div id="palette" role="group" aria-label="Palette" onKeyDown={stepThrough}>
      <input
        id="palette-search"
        type="search"
        aria-label="Search the palette"
        placeholder="Search parts"
        autoComplete="off"
        spellCheck={false}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        onFocus={(event) => event.target.select()}
        onKeyDown={({ key }) => {
          if (key === "Enter" && shown.length > 0) take(shown[0].name);
          if (key === "Escape" || key === "Enter") actions.focus();
        }}
      />
      <div>
        {shown.flatMap(({ name, group, help }, i) => [
          !query.trim() && group !== shown[i - 1]?.group && <h3 key={`of ${group}`}>{group}</h3>,
          <button
            key={name}
            title={help}
            tabIndex={-1}
            onPointerDown={({ currentTarget, pointerId, clientX, clientY }) => {
              press.current = { x: clientX, y: clientY };
              currentTarget.setPointerCapture(pointerId);
            }}
            onPointerMove={(event) => drag(event, name)}
            onPointerCancel={() => setGhost(null)}
            onClick={() => take(name)}
          >
            {name}
          </button>,
        ])}
        {shown.length === 0 && <p className="hint">Nothing found. A Formula takes any function.</p>}
      </div>
      {ghost && (
        <span className="ghost" style={{ left: ghost.x, top: ghost.y }}>
          {ghost.name}
        </span>
      )}
    </div>
  );
}
