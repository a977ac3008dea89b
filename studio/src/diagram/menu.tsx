import { type KeyboardEvent, type ReactElement, useLayoutEffect, useRef } from "react";
import { spelled } from "../keys";
import { useActions } from "./context";
import type { Point } from "./protocol";

/** Moves the focus among an element's buttons by the up and down keys. */
export function stepThrough(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  items.at((items.indexOf(document.activeElement as HTMLElement) + step) % items.length)?.focus();
}

/** What can be done to the selection or, without one, to the diagram. */
export function Menu({ at }: { at: Point }): ReactElement {
  const actions = useActions();
  const menu = useRef<HTMLDivElement>(null);
  const { parts, wires } = actions.scene;
  const { list } = actions;
  const general = list.findIndex(({ label }) => label === "Add a part");
  const offers = (parts.length + wires.length > 0 ? list.slice(0, general) : list.slice(general)).filter(
    ({ applies }) => applies,
  );
  const close = () => actions.scene.set({ menu: null });

  useLayoutEffect(() => {
    const { style, offsetWidth, offsetHeight } = menu.current!;
    style.left = `${Math.min(at.x, innerWidth - offsetWidth)}px`;
    style.top = `${Math.min(at.y, innerHeight - offsetHeight)}px`;
    (menu.current!.querySelector("button") ?? menu.current!).focus();
  }, [at]);

  return (
    <div
      ref={menu}
      role="menu"
      tabIndex={-1}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || close()}
      onKeyDown={(event) => (event.key === "Escape" ? actions.focus() : stepThrough(event))}
      onContextMenu={(event) => event.preventDefault()}
    >
      {offers.map(({ label, key, act }) => (
        <button
          key={label}
          role="menuitem"
          onClick={() => {
            actions.focus();
            act();
          }}
        >
          {label}
          {key && <span aria-hidden>{spelled(key)}</span>}
        </button>
      ))}
    </div>
  );
}
