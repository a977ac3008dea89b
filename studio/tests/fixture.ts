import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const ORRERY = resolve(process.env.ORRERY ?? "../build/bin/orrery");

export const DECAY =
  "k = 1 | x = 1 | TMAX = 2 | DT = 0.001 | irule 3\ndrun\nDYNAMIC\nd/dt x = -k*x\ny = 2*x\ndispt x\n";

/** A studio's server, working in an empty folder inside another one. */
export class Server {
  readonly outside = mkdtempSync(join(tmpdir(), "orrery-test-"));
  folder = join(this.outside, "work");
  port = "0";
  url = "";
  process?: ChildProcess;

  constructor() {
    mkdirSync(this.folder);
  }

  async start(...words: string[]): Promise<void> {
    this.process = spawn(ORRERY, ["studio", ...words, "--port", this.port], {
      cwd: this.folder,
      env: { ...process.env, HOME: this.outside },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [greeting] = await once(this.process.stdout!, "data");
    this.url = /http:\S+/.exec(`${greeting}`)![0];
  }

  /** On the same port, with a new token. */
  async restart(...words: string[]): Promise<void> {
    this.port = new URL(this.url).port;
    this.process!.kill();
    await once(this.process!, "exit");
    await this.start(...words);
  }

  end(): void {
    this.process?.kill();
    rmSync(this.outside, { recursive: true });
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  readBytes(name: string): Buffer {
    return readFileSync(join(this.folder, name));
  }

  list(): string[] {
    return readdirSync(this.folder).sort();
  }

  write(name: string, text: string | Buffer): void {
    writeFileSync(join(this.folder, name), text);
  }
}

/** The page, as a user works it. */
export class Studio {
  readonly editor: Locator;
  readonly phase: Locator;
  readonly output: Locator;
  readonly legend: Locator;
  readonly plots: Locator;
  readonly chips: Locator;
  readonly toast: Locator;
  /** Why the plots are dimmed. */
  readonly staleness: Locator;

  constructor(
    readonly page: Page,
    private readonly server: Server,
  ) {
    this.editor = page.getByRole("textbox", { name: "Editor" });
    this.phase = page.getByRole("status");
    this.output = page.getByLabel("Output");
    this.legend = page.locator(".plot-legend button");
    this.plots = page.locator(".plot canvas");
    this.chips = page.locator(".chip");
    this.toast = page.locator("#toast");
    this.staleness = page.locator("#staleness span");
  }

  async open(text: string | Buffer, name = "model.src"): Promise<void> {
    this.server.write(name, text);
    await this.server.start(name);
    await this.visit();
  }

  async visit(): Promise<void> {
    await this.page.goto(this.server.url);
    await expect(this.phase).not.toBeEmpty();
  }

  async secondWindow(): Promise<Studio> {
    const other = new Studio(await this.page.context().newPage(), this.server);
    await other.visit();
    return other;
  }

  async openFile(name: string): Promise<void> {
    await this.press("Open");
    await this.page.getByRole("option", { name, exact: true }).click();
    await expect(this.page.getByRole("tab", { selected: true })).toHaveText(name);
  }

  async switchTo(name: string): Promise<void> {
    await this.page.getByRole("tab", { name, exact: true }).click();
  }

  async saveAs(name: string): Promise<void> {
    await this.press("Save As");
    await this.page.getByLabel("Save in the working folder as").fill(name);
    await this.press("OK");
  }

  async export(kind: "Image" | "CSV" | "Report"): Promise<void> {
    await this.press("Export");
    await this.press(new RegExp(`^${kind}.`));
  }

  field(name: string): Locator {
    return this.page.getByLabel(`Value of ${name}`, { exact: true });
  }

  async press(button: string | RegExp): Promise<void> {
    await this.page.getByRole("button", { name: button, exact: true }).click();
  }

  async typeAtTop(text: string): Promise<void> {
    await this.editor.press("Control+Home");
    await this.page.keyboard.type(text);
  }

  async enter(line: string): Promise<void> {
    await this.page.getByLabel("Command line").fill(line);
    await this.page.getByLabel("Command line").press("Enter");
  }

  async set(name: string, value: number | string): Promise<void> {
    await this.field(name).fill(`${value}`);
    await this.field(name).press("Enter");
  }

  /** From the table of variables. */
  async value(name: string): Promise<number> {
    const row = this.page.getByRole("row").filter({ has: this.page.getByRole("rowheader", { name, exact: true }) });
    return Number(await row.getByRole("cell").first().getAttribute("title"));
  }

  async expectValue(name: string, value: number): Promise<void> {
    await expect.poll(() => this.value(name)).toBeCloseTo(value, 8);
  }

  private get isFirefox(): boolean {
    return this.page.context().browser()!.browserType().name() === "firefox";
  }

  /** In an ordinary Firefox, Playwright's double click is two single ones. */
  async doubleClickPlot(): Promise<void> {
    const area = this.page.locator(".u-over");
    await (this.isFirefox ? area.dispatchEvent("dblclick") : area.dblclick());
  }

  async download(action: () => Promise<void>): Promise<Buffer> {
    if (this.isFirefox) return this.offeredBlob(action);
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return readFileSync(await download.path());
  }

  /** Playwright reports no downloads of an ordinary Firefox. */
  private async offeredBlob(action: () => Promise<void>): Promise<Buffer> {
    const offer = await this.page.evaluateHandle(() => ({
      blob: new Promise<Blob>((resolve) => {
        const create = URL.createObjectURL;
        URL.createObjectURL = (blob) => {
          resolve(blob as Blob);
          return (URL.createObjectURL = create)(blob);
        };
      }),
    }));
    await action();
    const address = await offer.evaluate(async ({ blob }) => {
      const reader = new FileReader();
      reader.readAsDataURL(await blob);
      await new Promise((resolve) => (reader.onload = resolve));
      return reader.result as string;
    });
    return Buffer.from(address.slice(address.indexOf(",") + 1), "base64");
  }
}

export const test = base.extend<{ server: Server; studio: Studio }>({
  server: async ({}, use) => {
    const server = new Server();
    await use(server);
    server.end();
  },
  studio: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (fault) => faults.push(fault.message));
    page.on(
      "request",
      (request) =>
        /^(blob|data):/.test(request.url()) ||
        request.url().startsWith(new URL(server.url).origin) ||
        faults.push(request.url()),
    );
    await use(new Studio(page, server));
    expect(faults).toEqual([]);
  },
});

export { expect };
