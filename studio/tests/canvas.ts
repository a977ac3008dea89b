import type { Locator, Page, Response } from "@playwright/test";
import type { Point } from "../src/diagram/protocol";
import { expect, test as base } from "./fixture";

/** A chain of lags, with three parts in each. */
export function ladder(stages: number): string {
  const lines = Array.from({ length: stages }, (_, i) => `  x${i + 1} = Integral(2*(x${i} - x${i + 1}), 0)\n`);
  return `BLOCK Ladder(x0; x1)\n${lines.join("")}  end\nTMAX = 1 | drun\nDYNAMIC\ny = Ladder(1)\n`;
}

/** The diagram, as a user works it with the mouse. */
export class Canvas {
  readonly area: Locator;
  readonly parts: Locator;
  readonly wires: Locator;
  readonly openPorts: Locator;

  constructor(private readonly page: Page) {
    this.area = page.locator("#canvas");
    this.parts = page.locator(".react-flow__node");
    this.wires = page.locator(".react-flow__edge");
    this.openPorts = page.locator(".symbol .open");
  }

  async show(view: "Text" | "Both" | "Diagram" = "Both"): Promise<void> {
    await this.page.getByRole("button", { name: view, exact: true }).click();
    if (view !== "Text") await expect(this.parts.first()).toBeVisible();
  }

  /** Of the program, as far as the editor has drawn it. */
  async text(): Promise<string> {
    return (await this.page.locator(".cm-line").allTextContents()).join("\n");
  }

  async expectText(piece: string): Promise<void> {
    await expect.poll(() => this.text()).toContain(piece);
  }

  part(id: string): Locator {
    return this.page.locator(`.react-flow__node[data-id="${id}"]`);
  }

  input(id: string, port = 0): Locator {
    return this.part(id).locator(`.target[data-handleid="${port}"]`);
  }

  output(id: string): Locator {
    return this.part(id).locator(".source").first();
  }

  /** The one that ends at an input. */
  wire(id: string, port = 0): Locator {
    return this.page.locator(`.react-flow__edge[data-id="${id} ${port}"]`);
  }

  /** Near its end, where no branch shares it. */
  async pointOn(wire: Locator, before = 18): Promise<Point> {
    return wire.locator(".line").evaluate((line: SVGPathElement, before) => {
      const { x, y } = line.getPointAtLength(line.getTotalLength() - before).matrixTransform(line.getScreenCTM()!);
      return { x, y };
    }, before);
  }

  async centreOf(target: Locator | Point): Promise<Point> {
    if ("x" in target) return target;
    const { x, y, width, height } = (await target.boundingBox())!;
    return { x: x + width / 2, y: y + height / 2 };
  }

  async beside(id: string, right: number, down: number): Promise<Point> {
    const { x, y } = await this.centreOf(this.part(id));
    return { x: x + right, y: y + down };
  }

  async click(target: Locator | Point, button: "left" | "right" = "left"): Promise<void> {
    const { x, y } = await this.centreOf(target);
    await this.page.mouse.click(x, y, { button });
  }

  /** In an ordinary Firefox, Playwright's double click is two single ones. */
  async doubleClick(target: Locator): Promise<void> {
    const isFirefox = this.page.context().browser()!.browserType().name() === "firefox";
    await (isFirefox ? target.dispatchEvent("dblclick") : target.dblclick());
  }

  async choose(target: Locator | Point, item: string): Promise<void> {
    await this.click(target, "right");
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  async drag(from: Locator | Point, to: Locator | Point): Promise<void> {
    const [start, end] = [await this.centreOf(from), await this.centreOf(to)];
    await this.page.mouse.move(start.x, start.y);
    await this.page.mouse.down();
    await this.page.mouse.move(start.x + 3, start.y + 1);
    await this.page.mouse.move(end.x, end.y, { steps: 5 });
    await this.page.mouse.up();
  }

  /** Waits until the gesture has come back as text and as a picture. */
  async changing(gesture: () => Promise<void>): Promise<void> {
    const picture = () => this.page.locator(".react-flow__edges").first().innerHTML();
    const isOutcome = async (reply: Response) =>
      reply.url().includes("/diagram?") && (await reply.text()).includes('"drawing"');
    const answer = this.page.waitForResponse(isOutcome);
    await gesture();
    await answer;
    await expect.poll(async () => (await picture()) === (await this.nextFrames().then(picture))).toBe(true);
  }

  async add(entry: string, at: Point): Promise<void> {
    const button = this.page.getByRole("group", { name: "Palette" }).getByRole("button", { name: entry, exact: true });
    await button.scrollIntoViewIfNeeded();
    await this.changing(() => this.drag(button, at));
  }

  async connect(from: Locator | Point, to: Locator | Point): Promise<void> {
    await this.changing(() => this.drag(from, to));
  }

  private nextFrames(): Promise<unknown> {
    return this.page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
  }
}

export const test = base.extend<{ canvas: Canvas }>({ canvas: ({ page }, use) => use(new Canvas(page)) });
