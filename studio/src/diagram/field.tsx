import { ViewportPortal } from "@xyflow/react";
import { type KeyboardEvent, type ReactElement, useRef } from "react";
import { fieldsOf } from "./actions";
import { useActions } from "./context";
import type { Point } from "./protocol";
import type { Field } from "./scene";

/** What it is called, what it holds, and where on its part it is typed. */
function contentOf({ part, field, port }: Field): { label: string; text: string; at: Point } {
  if (field === "setting") {
    const label = { sum: "signs", product: "signs", frame: "section", gain: "gain", constant: "value" }[part.kind];
    return { label: label ?? "formula", text: part.setting, at: { x: 0, y: Math.min(part.box.height / 2, 20) } };
  }
  if (field === "input") {
    const { label, text, state, at } = part.inputs[port];
    return { label: /\w/.test(label) ? label : "value", text: state === "value" ? text : "", at: { x: 0, y: at.y } };
  }
  if (part.kind === "output" || part.kind === "input") return { label: "name", text: part.title, at: { x: 0, y: 10 } };
  const { signal, isNamed, at } = part.outputs[port];
  return { label: "name", text: isNamed ? signal : "", at };
}

/** Edits a parameter or a name in place. Tab goes on to the part's next parameter. */
export function FieldEditor({ editing }: { editing: Field }): ReactElement {
  const actions = useActions();
  const isOver = useRef(false);
  const { part, field, port } = editing;
  const { label, text, at } = contentOf(editing);

  const finish = async (typed: string, step = 0) => {
    if (isOver.current) return;
    isOver.current = true;
    const target = { part: part.id, port };
    const fields = fieldsOf(part);
    const next = step && fields[fields.findIndex((other) => other.field === field && other.port === port) + step];
    const done =
      typed === text
        ? null
        : actions.board.perform(
            field === "name" ? { kind: "rename", at: target, name: typed } : { kind: "set", at: target, text: typed },
          );
    actions.edit(next || null);
    await done;
  };
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>) => {
    if (!["Enter", "Escape", "Tab"].includes(event.key)) return;
    event.preventDefault();
    const step = event.key !== "Tab" || field === "name" ? 0 : event.shiftKey ? -1 : 1;
    void finish(event.key === "Escape" ? text : event.currentTarget.value.trim(), step);
    actions.focus();
  };

  return (
    <ViewportPortal>
      <label className="field nodrag nopan" style={{ left: part.box.x + at.x, top: part.box.y + at.y }}>
        {label}
        <input
          autoFocus
          defaultValue={text}
          size={Math.min(Math.max(text.length + 4, 10), 70)}
          spellCheck={false}
          onFocus={(event) => event.currentTarget.select()}
          onBlur={(event) => finish(event.currentTarget.value.trim())}
          onKeyDown={onKeyDown}
        />
      </label>
    </ViewportPortal>
  );
}
