import type { ReactElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { byId } from "../dom";
import type { HelpEntry } from "../server";
import type { Actions } from "./actions";
import { Canvas } from "./canvas";
import { ActionsContext, useActions } from "./context";
import { Palette } from "./palette";
import type { Drawing } from "./protocol";
import { useField } from "./store";

function Toolbar({ drawing: { trail, sheets, isOwn, parts, palette } }: { drawing: Drawing }): ReactElement {
  const actions = useActions();
  const { board } = actions;
  const { note } = useField(board, "checks");
  const open = parts.flatMap(({ inputs }) => inputs).filter(({ state }) => state === "open").length;
  const notes = [open > 0 && `${open} open ${open === 1 ? "port reads" : "ports read"} as 0.`, note];
  return (
    <div role="toolbar" aria-label="Diagram">
      <ol aria-label="Callers">
        {trail.map(({ sheet }, i) => (
          <li key={i}>
            <button aria-current={i === trail.length - 1} onClick={() => board.go(trail.slice(0, i + 1))}>
              {sheet}
            </button>
          </li>
        ))}
      </ol>
      <select
        aria-label="Go to a block"
        value=""
        onChange={({ target }) => board.go([{ sheet: target.value, part: "" }])}
      >
        <option value="" hidden>
          Go to
        </option>
        {sheets.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
        <optgroup label="Library">
          {palette
            .filter(({ group }) => group === "Library")
            .map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
        </optgroup>
      </select>
      <p title={note}>{notes.filter(Boolean).join(" ")}</p>
      <button
        disabled={!isOwn}
        title="Forget the positions, and lay the diagram out afresh"
        onClick={() => actions.tidy()}
      >
        Tidy
      </button>
      <button title="Save this diagram as a picture" onClick={() => actions.exportPicture()}>
        SVG
      </button>
    </div>
  );
}

function Panel({ manual }: { manual: HelpEntry[] }): ReactElement {
  const { board } = useActions();
  const [drawing, obstacle] = [useField(board, "drawing"), useField(board, "obstacle")];
  const isEmpty = drawing?.trail.length === 0;
  return (
    <>
      {drawing && !isEmpty && <Toolbar drawing={drawing} />}
      <div className={obstacle ? "stage obstructed" : "stage"}>
        {drawing?.lock === "" && !isEmpty && <Palette entries={drawing.palette} manual={manual} />}
        <Canvas />
        {obstacle && <p className="notice">{obstacle}</p>}
        {isEmpty && !obstacle && <p className="notice">This program has no block or equations to draw.</p>}
        {drawing?.lock && !obstacle && <p className="lock">{drawing.lock}</p>}
      </div>
    </>
  );
}

/** At once, so that the canvas can take the focus. */
export function mountPanel(actions: Actions, manual: HelpEntry[]): void {
  const root = createRoot(byId("diagram"));
  flushSync(() =>
    root.render(
      <ActionsContext value={actions}>
        <Panel manual={manual} />
      </ActionsContext>,
    ),
  );
}
