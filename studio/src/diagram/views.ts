import { byId, storage } from "../dom";
import type { HelpEntry } from "../server";
import type { Tab } from "../tab";
import { Actions } from "./actions";
import { Board, type Host } from "./board";
import { mountPanel } from "./panel";
import { Scene } from "./scene";
import { withoutLayout } from "./text";

const VIEWS = ["text", "both", "diagram"] as const;
export type View = (typeof VIEWS)[number];

/** Shows the text, its diagram, or both. */
export class Views {
  readonly board: Board;
  readonly actions: Actions;
  private view: View = "text";
  private isMounted = false;

  constructor(
    host: Host,
    private readonly manual: HelpEntry[],
  ) {
    const showText = () => this.view === "diagram" && this.choose("both");
    this.board = new Board(host);
    this.actions = new Actions(this.board, new Scene(this.board), showText);
    for (const view of VIEWS) byId(`view-${view}`).onclick = () => this.choose(view);
    byId("problem").addEventListener("click", showText, { capture: true });
  }

  choose(view: View): void {
    storage.set("view", view);
    this.show(view);
    this.focus();
    if (view !== "text") this.actions.frame();
  }

  cycle(): void {
    this.choose(VIEWS[(VIEWS.indexOf(this.view) + 1) % VIEWS.length]);
  }

  /** Puts the keyboard in the program, as it is on show. */
  focus(): void {
    if (this.view === "text") this.board.host.editor.view.focus();
    else this.actions.focus();
  }

  /** Until the user has chosen, a program that was drawn opens with its diagram. */
  noteSwitch(tab: Tab): void {
    this.show(storage.get<View>("view") ?? (withoutLayout(tab.text) === tab.text ? "text" : "both"));
    this.board.turnTo(tab);
    if (this.view === "diagram") this.focus();
  }

  /** For a new diagram, which leaves the user's choice for other programs as it is. */
  showDiagram(): void {
    if (this.view !== "diagram") this.show(storage.get<View>("view") === "both" ? "both" : "diagram");
    this.focus();
  }

  private show(view: View): void {
    document.body.dataset.view = this.view = view;
    for (const other of VIEWS) byId(`view-${other}`).ariaPressed = `${other === view}`;
    if (view !== "text" && !this.isMounted) mountPanel(this.actions, this.manual);
    this.isMounted ||= view !== "text";
    this.board.setShown(view !== "text");
  }
}
