// Labels, staleness, pins and exports say what made a result.

import { DECAY, expect, type Studio, test } from "./fixture";

const ENDLESS = "TMAX = 1e9 | DT = 0.01 | NN = 1e9 | x = 1\ndrun\nDYNAMIC\nd/dt x = v | d/dt v = -x\ndispt x\n";

async function expectStale(studio: Studio, reason: string): Promise<void> {
  await expect(studio.staleness).toBeVisible();
  await expect(studio.staleness).toHaveText(reason);
  await expect(studio.page.locator(".plot").first()).toHaveCSS("opacity", "0.35");
}

test("reports the values and pins of its own window's run", async ({ studio, page, server }) => {
  server.write("other.src", "elsewhere = 9\n");
  await studio.open(DECAY);
  await studio.expectValue("k", 1);
  await studio.press("Pin");
  await studio.set("k", 2);
  await studio.expectValue("k", 2);
  const other = await studio.secondWindow();
  await other.openFile("other.src");
  await other.expectValue("elsewhere", 9);
  await page.bringToFront();
  await expect(studio.phase).toContainText("Another window");

  const report = await studio.download(() => studio.export("Report"));
  await other.page.goto("about:blank");
  await other.page.setContent(report.toString());
  await expect(other.legend).toHaveText(["x (A)", "x"]);
  const body = other.page.locator("body");
  for (const text of ["in place of the program's: k = 2.", "A: as written", "Ended at t = 2.", "d/dt x = -k*x"])
    await expect(body).toContainText(text);
  await expect(body).not.toContainText("elsewhere");
});

test("labels pins by how they differ from the program as it stands", async ({ studio }) => {
  await studio.open(DECAY);
  await studio.expectValue("k", 1);
  await studio.press("Pin");
  await studio.set("k", 2);
  await studio.press("Keep");
  await expect(studio.editor).toContainText("k = 2");
  await studio.expectValue("k", 2);
  await studio.press("Pin");
  await expect(studio.chips).toHaveText(["A: k = 1", "B: as written"]);
  await studio.typeAtTop("-- more\n");
  await expect(studio.chips).toHaveText(["A: earlier text 1, k = 1", "B: earlier text 2"]);
});

test("attaches a pin to the plot of the same quantities", async ({ studio, page }) => {
  const program = (lists: string) =>
    `x = 1 | TMAX = 1\ndrun\nDYNAMIC\nd/dt x = -x\ny = 2*x | z = 3*x | w = 4*x\n${lists}\n`;
  await studio.open(program("dispt x, y"));
  await expect(studio.legend).toHaveText(["x", "y"]);
  await studio.press("Pin");
  await studio.editor.press("Control+a");
  await page.keyboard.insertText(program("dispt z, w\ndispt x, y"));
  await expect(studio.legend).toHaveText(["z", "w", "x (A)", "y (A)", "x", "y"]);
});

test("writes no file when an export is stopped", async ({ studio, page, server }) => {
  await studio.open(ENDLESS);
  await expect(studio.phase).toContainText(/Running, t = [1-9]/);
  await studio.export("CSV");
  await expect(page.getByText("Writing model.csv")).toBeVisible();
  await studio.press("Stop");
  await expect(studio.toast).toHaveText("Stopped, so model.csv was not written.");
  await expect.poll(() => server.list()).toEqual(["model.src"]);
});

test("says how far stopped replicas had come, and mixes no times in their statistics", async ({ studio }) => {
  await studio.open(
    "REPLICATE 20000\nx = 0\nend\nTMAX = 1e4 | DT = 0.01 | irule 3\ndrun\nDYNAMIC\nd/dt x = 1\ndispt x\n",
  );
  await expect(studio.phase).toContainText(/Running, t = [1-9]/);
  await studio.press("Pause");
  await expect(studio.phase).toContainText(/Paused near t = [1-9]/);
  await studio.enter("mean(x)");
  await expect(studio.output).toContainText("at different times");
  await studio.press("Stop");
  await expect(studio.phase).toContainText(/Stopped near t = [1-9].* back at their start/);
  await studio.enter("write 'spread '; max(x) - min(x)");
  await expect(studio.output).toContainText("spread 0");
});

test("gives the time of a failure", async ({ studio }) => {
  await studio.open("x = 1 | TMAX = 2\ndrun\nDYNAMIC\nd/dt x = x^2\ndispt x\n");
  await expect(studio.phase).toHaveText(/Failed at t = (1|1\.0000\d|0\.9999\d*)$/);
  await expect(studio.phase).toHaveClass("failed");
});

test("dims old plots during a long run, and pins them as what they are", async ({ studio }) => {
  await studio.open(`wait = 0\nwhile wait > 0 | end while\n${DECAY}`);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await studio.set("wait", 1);
  await expectStale(studio, "From a run with wait = 0");
  await studio.press("Pin");
  await expect(studio.chips).toHaveText(["A: as written"]);
});

test("dims old plots with Live off, and after an undefined name", async ({ studio, page }) => {
  await studio.open(DECAY);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await page.getByLabel("Live").uncheck();
  await studio.typeAtTop("a = nowhere\n");
  await expectStale(studio, "From before model.src changed");
  await studio.press("Run");
  await expect(studio.phase).toContainText("Failed");
  await expectStale(studio, "From before model.src changed");
  await studio.press("Pin");
  await expect(studio.chips).toHaveText(["A: earlier text"]);
});

test("follows an included file, on disk and in a tab", async ({ studio, page, server }) => {
  server.write("rate.src", "k = 1\n");
  await studio.open(`include 'rate.src'\n${DECAY.replace("k = 1 | ", "")}`);
  await studio.expectValue("x", Math.exp(-2));
  server.write("rate.src", "k = 2\n");
  await studio.expectValue("x", Math.exp(-4));

  await page.getByLabel("Live").uncheck();
  server.write("rate.src", "k = 3\n");
  await expectStale(studio, "From before rate.src changed");
  await page.getByLabel("Live").check();

  await studio.openFile("rate.src");
  await studio.editor.press("Control+End");
  await page.keyboard.type("k = k + 1\n");
  await studio.switchTo("model.src");
  await studio.expectValue("x", Math.exp(-8));
  await expect(page.locator("#plots")).toHaveAttribute("data-staleness", "");
});

test("follows a data file, and exports no samples of other data", async ({ studio, page, server }) => {
  server.write("rate.csv", "rate\n1\n");
  await studio.open(`TABLE 'rate.csv' = rate\n${DECAY.replace("k = 1 | ", "k = rate[1] | ")}`);
  await studio.expectValue("x", Math.exp(-2));
  await studio.press("Pin");
  server.write("rate.csv", "rate\n2\n");
  await studio.expectValue("x", Math.exp(-4));
  await expect(studio.chips).toHaveText(["A: earlier rate.csv"]);

  await page.getByLabel("Live").uncheck();
  server.write("rate.csv", "rate\n3\n");
  await expectStale(studio, "From before rate.csv changed");
  await studio.export("CSV");
  await expect(studio.toast).toContainText("model.csv was not written. rate.csv has changed since the run");
  expect(server.list()).toEqual(["model.src", "rate.csv"]);
});

test("adds a curve to the run on show, not to an edit that waits for Run", async ({ studio, page }) => {
  await studio.open(DECAY);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await page.getByLabel("Live").uncheck();
  await studio.typeAtTop("a = nowhere\n");
  await studio.press("Plot y");
  await expect(studio.legend).toHaveText(["x", "y"]);
  await expectStale(studio, "From before model.src changed");
});

test("asks before it closes a tab with pins or tuned values", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.set("k", 2);
  await studio.expectValue("k", 2);
  await studio.press("Pin");
  await studio.press("Close model.src");
  await expect(page.getByText("Close model.src, and discard its tuned values and pins?")).toBeVisible();
});
