import { expect, test } from "./fixture";

const STUDY =
  "irule 2 | TMAX = 1 | DT = 0.125\nREPLICATE 4 | k = replica | end\ndrun\ntotal = sum(x)\nDYNAMIC\nd/dt x = k\n";
/** The driver compiles the model first. */
const COMPILING = { timeout: 60_000 };

test("replicas run on the device that the menu names", async ({ studio, page }) => {
  test.slow();
  await studio.open(STUDY);
  await studio.expectValue("total", 10);
  const menu = page.getByLabel("Device");
  await menu.focus();
  await menu.selectOption("opencl:0");
  await studio.press("Run");
  await expect(page.locator("#totals")).toContainText("opencl:0", COMPILING);
  await studio.expectValue("total", 10);
});

test("a device from the command line that is not there is an error", async ({ studio, server, page }) => {
  server.write("model.src", STUDY);
  await server.start("model.src", "--device", "opencl:abacus");
  await studio.visit();
  await expect(page.getByText("there is no OpenCL device 'abacus'").first()).toBeVisible();
  await page.getByLabel("Device").selectOption("cpu");
  await studio.press("Run");
  await studio.expectValue("total", 10);
});
