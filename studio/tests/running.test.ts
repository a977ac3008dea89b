import { existsSync } from "node:fs";
import { join } from "node:path";
import { DECAY, expect, test } from "./fixture";

test("reruns as a slider is dragged, and can keep its value", async ({ studio, page }) => {
  await studio.open(DECAY);
  const { x, y, width, height } = (await page.getByRole("slider", { name: "k" }).boundingBox())!;
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width, y + height / 2, { steps: 20 });
  await studio.expectValue("x", Math.exp(-4));
  await page.mouse.up();
  await studio.press("Keep");
  await expect(studio.editor).toContainText("k = 2 | x = 1");
  await studio.expectValue("x", Math.exp(-4));
});

for (const [kind, program] of Object.entries({
  run: "TMAX = 1e9 | DT = 0.01 | NN = 1e10 | x = 1\ndrun\nDYNAMIC\nd/dt x = v | d/dt v = -x\ndispt x\n",
  loop: "repeat | n = n + 1 | until 0\n",
  printer: "repeat | write 'more' | until 0\n",
})) {
  test(`stops an endless ${kind}`, async ({ studio }) => {
    await studio.open(program);
    await expect(studio.phase).toContainText("Running, t");
    if (kind === "run") await expect(studio.plots).toHaveAccessibleName("x against t");
    await studio.press("Stop");
    await expect(studio.phase).toContainText("Stopped at");
    await expect(studio.phase).toHaveClass("stopped");
    await studio.enter("6*7");
    await expect(studio.output).toContainText("42");
  });
}

test("paces a run, pauses it, takes a change, and goes on to the right end", async ({ studio, page }) => {
  await studio.open(DECAY);
  await page.getByLabel("Speed").selectOption("0.01");
  await studio.press("Run");
  await expect(studio.phase).toContainText("Running, t = 0.0");
  await studio.press("Pause");
  await expect(studio.phase).toContainText("Paused");
  const changed = await studio.value("t");
  await studio.set("k", 3);
  await studio.expectValue("k", 3);
  await page.getByLabel("Speed").selectOption("0");
  await studio.press("Go");
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await studio.expectValue("x", Math.exp(-changed - 3 * (2 - changed)));
});

test("steers a paced run without starting it again", async ({ studio, page }) => {
  await studio.open(DECAY);
  await page.getByLabel("Speed").selectOption("0.01");
  await studio.press("Run");
  await expect(studio.phase).toContainText("Running, t = 0.0");
  await studio.set("k", 0);
  await studio.expectValue("k", 0);
  const held = await studio.value("x");
  expect(held).toBeLessThan(1);
  await page.getByLabel("Speed").selectOption("0");
  await expect(studio.phase).toHaveText("Ended at t = 2");
  await studio.expectValue("x", held);
});

test("answers input, and goes on after STOP", async ({ studio }) => {
  await studio.open("input a\nSTOP\nb = 2*a\n");
  await expect(studio.phase).toHaveText("Waiting for input");
  await studio.enter("21");
  await expect(studio.phase).toContainText("Paused");
  await studio.press("Go");
  await studio.expectValue("b", 42);
});

test("writes files only when asked to run", async ({ studio, server }) => {
  await studio.open("connect 'out.txt' as output 2\nwrite #2, 5\n");
  await expect(studio.phase).toHaveText("Waiting for Run");
  expect(existsSync(join(server.folder, "out.txt"))).toBe(false);
  await studio.press("Run");
  await expect(studio.phase).toContainText("Ended");
  expect(server.read("out.txt")).toBe("5\n");
});

test("adds curves and phase planes, reads the cursor, and compares with a pinned run", async ({ studio, page }) => {
  await studio.open(DECAY);
  await studio.press("Plot y");
  await expect(studio.legend).toHaveText(["x", "y"]);
  await studio.press("Pin");
  await studio.set("k", 2);
  await expect(studio.legend).toHaveText(["x (A)", "y (A)", "x", "y"]);
  await page.locator(".u-over").hover();
  await expect(page.locator(".plot-readout")).toContainText(/(t = |Pointer at \()(1|0\.9)/);

  await page.getByLabel("Variable to plot").fill("y");
  await page.getByLabel("Against", { exact: true }).fill("x");
  await studio.press("Plot");
  await expect(page.locator(".plot")).toHaveCount(2);
});

test("exports an image, every sample, and a report", async ({ studio, page, server }) => {
  await studio.open(DECAY);
  await studio.set("k", 2);
  await studio.expectValue("k", 2);
  expect((await studio.download(() => studio.export("Image"))).subarray(1, 4).toString()).toBe("PNG");
  expect((await studio.download(() => studio.export("Report"))).toString()).toContain("d/dt x = -k*x");
  await page.locator(".plot").hover();
  expect((await studio.download(() => studio.press("CSV"))).toString()).toMatch(/^"curve","t",.*\n"x",0,1\n/);

  await studio.export("CSV");
  await expect(page.getByText("Wrote model.csv")).toBeVisible();
  const rows = server.read("model.csv").trim().split("\n");
  expect(rows).toHaveLength(252);
  expect(Number(rows[251].split(",")[1])).toBeCloseTo(Math.exp(-4), 10);
});

test("zooms by dragging and with Fit, and goes back on a double click", async ({ studio, page }) => {
  await studio.open(`scale = 100 | ${DECAY}`);
  await expect(studio.phase).toHaveText("Ended at t = 2");
  const picture = () => page.locator(".uplot canvas").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  const area = page.locator(".u-over");
  const whole = await picture();
  const drag = () => area.dragTo(area, { sourcePosition: { x: 20, y: 20 }, targetPosition: { x: 150, y: 150 } });
  for (const zoom of [drag, () => studio.press("Fit")]) {
    await zoom();
    await expect.poll(picture).not.toBe(whole);
    await studio.doubleClickPlot();
    await expect.poll(picture).toBe(whole);
  }
});
