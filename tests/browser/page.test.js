// Holds the page against noren's own commands, in a real browser. `tests/it/page.rs` starts this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const { NOREN, CHROMIUM, DEMO, HOSTILE, HOSTILE_TEXT } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM });
after(() => browser.close());

const noren = (...words) => JSON.parse(execFileSync(NOREN, [...words, "--json"], { cwd: DEMO, stdio: "pipe" }));
const keyOf = (test) => `${test.package} ${test.name}`;

/** Any error, and any request but the page's own, fails the test. */
async function visit(t, folder, route, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 2400 }, ...options });
  const url = pathToFileURL(`${folder}/page.html`).href;
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || troubles.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(troubles, []);
  });
  const settle = () => page.waitForSelector("main:not([aria-busy]) > *");
  const go = async (to) => {
    await page.evaluate((hash) => location.assign(hash), `#${new URLSearchParams(to)}`);
    await settle();
  };
  await page.goto(`${url}#${new URLSearchParams(route)}`);
  await settle();
  return {
    page,
    go,
    texts: (selector) => page.locator(selector).allTextContents(),
    sees: (selector, words) => page.locator(selector, { hasText: words }).first().waitFor(),
    route: () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1))),
  };
}

test("the totals are those of summary", async (t) => {
  const summary = noren("summary");
  const { texts } = await visit(t, DEMO, {});
  const [statements, tests, candidates, survivors] = await texts(".card");
  assert.match(statements, new RegExp(`of ${summary.statements} statements`));
  assert.match(statements, new RegExp(`✗${summary.classes.uncovered} never ran◆${summary.classes.unique} one test`));
  assert.ok(tests.startsWith(`${summary.tests}tests`));
  for (const [verdict, total] of Object.entries(summary.verdicts)) {
    assert.equal(tests.includes(`${total} ${verdict}`), total > 0, verdict);
  }
  assert.ok(candidates.startsWith(`${noren("prune", "--no-run").candidates.length}test`));
  assert.ok(survivors.startsWith(`${noren("mutate", "--no-run", "money").mutants.survived}+survivor`));
  assert.match(
    (await texts(".overview > :first-child"))[0],
    /^Since HEAD: 0 of 1 changed line ran✗cart\/pricing.go:89/,
  );
});

test("each line has the tests that who lists", async (t) => {
  const file = "cart/pricing.go";
  const { go, texts, sees } = await visit(t, DEMO, { view: "source" });
  let runners = 0;
  for (let line = 10; line <= 90; line += 2) {
    const { tests } = noren("who", `${file}:${line}`);
    await go({ view: "source", file, line });
    await sees(".line-tests h2", `Line ${line} `);
    assert.deepEqual(
      await texts(".line-tests .row .name"),
      tests.map(({ name }) => name),
    );
    assert.deepEqual(
      (await texts(".line-tests .row .note")).map((note) => Number.parseInt(note, 10)),
      tests.map(({ hits }) => hits),
    );
    runners += tests.length;
  }
  assert.ok(runners > 100);
});

test("the margin is that of show, with and without a test", async (t) => {
  const file = "stock/stock.go";
  const { go, texts, sees } = await visit(t, DEMO, { view: "source", file });
  const margin = async () => (await texts(".line > .glyph:not(.mark)")).join(",");
  const shown = (...words) => {
    const text = execFileSync(NOREN, ["show", file, ...words], { cwd: DEMO, encoding: "utf8", stdio: "pipe" });
    const rows = text.split("\n").filter((row) => /^\W*\d+( |$)/.test(row));
    return rows.map((row) => row.match(/^\W*\d+ +(?:\d+ )?([✗◇◆≈│○])/)?.[1] ?? "").join(",");
  };
  assert.equal(await margin(), shown());
  const { tests } = noren("tests");
  for (const one of tests.filter((one) => one.package.endsWith("/stock")).slice(0, 6)) {
    await go({ view: "source", file, test: keyOf(one) });
    await sees(".details .title", one.name);
    await sees(".legend", "only the selection");
    await sees(".details", one.verdict);
    await go({ view: "source", file, line: 1, test: keyOf(one) });
    await sees(".line-tests h2", "Line 1 ");
    assert.equal(await margin(), shown("--test", `stock.${one.name}`), one.name);
  }
});

test("the keyboard alone finds, follows, compares and goes back", async (t) => {
  const { page, sees, route } = await visit(t, DEMO, {});
  const press = (key) => page.keyboard.press(key);
  await press("/");
  await page.keyboard.type("running low");
  await sees("dialog .row.cursor", "RunningLow");
  await press("Enter");
  await sees(".line-tests h2", "Line 110 never ran");
  await press("X");
  await sees(".line-tests h2", "Line 95 never ran");
  await press("Backspace");
  await sees(".line-tests h2", "Line 110");

  await press("u");
  await sees(".line-tests h2", "is run by one test");
  await press("Enter");
  await press("Enter");
  await sees(".details", "essential");
  await page.locator(".test-tree .list").focus();
  for (const key of [" ", "j", " ", "c"]) await press(key);
  await sees(".details h2", "Comparison");
  await sees(".legend", "only B");

  const pasted = await visit(t, DEMO, route());
  await pasted.sees(".details h2", "Comparison");
  await press("Escape");
  await sees(".legend", "never ran");
});

for (const [name, options] of Object.entries({
  light: { viewport: { width: 1300, height: 800 } },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
})) {
  test(`no view has a serious fault or spills over: ${name}`, async (t) => {
    const { page, go, sees } = await visit(t, DEMO, {}, options);
    const [first, second] = noren("tests").tests.map(keyOf);
    const inspect = async (what) => {
      const { violations } = await page.evaluate(`${axe.source}; axe.run({ preload: false })`);
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        [],
        what,
      );
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), what);
    };
    for (const route of [
      { view: "overview" },
      { view: "source", file: "cart/pricing.go", line: 25 },
      { view: "source", test: first },
      { view: "source", test: first, versus: second },
      ...["tests", "overlap", "advice", "mutants"].map((view) => ({ view })),
    ]) {
      await go(route);
      await sees("main .row", "");
      await inspect(JSON.stringify(route));
    }
    for (const key of ["/", "?"]) {
      await page.keyboard.press(key);
      await sees("dialog[open]", "");
      await inspect(key);
      await page.keyboard.press("Escape");
    }
  });
}

test("names, source and failures stay text, and the network is forbidden", async (t) => {
  const { page, sees, texts } = await visit(t, HOSTILE, {});
  await page.locator(".short .row").first().click();
  await sees(".details .output", HOSTILE_TEXT);
  await sees(".details .title", "<img");
  await sees(".code", HOSTILE_TEXT);
  assert.equal(await page.locator("img, b b, script:not([type])").count(), 0);
  assert.deepEqual(await texts(".code .tint.uncovered"), ["{ return s }"]);
  assert.match(await page.locator("meta[http-equiv]").getAttribute("content"), /^default-src 'none';/);
});

test("on a phone, each move leaves the current line in the window", async (t) => {
  const { page, sees } = await visit(t, DEMO, { view: "source" }, { viewport: { width: 360, height: 740 } });
  const isInWindow = () => {
    const { top, bottom } = document.querySelector(".line.cursor").getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  };
  await page.locator(".folders .row", { hasText: "stock.go" }).click();
  await sees(".source h2", "stock.go");
  await page.waitForFunction(isInWindow);
  for (const name of ["Next gap", "Next gap", "Previous gap", "Next change"]) {
    const before = page.url();
    await page.getByRole("button", { name }).click();
    await page.waitForURL((url) => url.href !== before);
    await page.waitForFunction(isInWindow);
  }
});

test("the first step in a file goes to its first gap, and leaves the focus on the code", async (t) => {
  const file = "stock/stock.go";
  const first = Math.min(...noren("gaps", file).gaps.map(({ line }) => line));
  const { page, sees } = await visit(t, DEMO, { view: "source", file });
  await page.keyboard.press("x");
  await page.waitForFunction(
    (line) => Math.abs(document.querySelector(".cursor .number").textContent - line) <= 1,
    first,
  );
  await sees(".code:focus", "");
  await page.keyboard.press("/");
  await page.keyboard.type("pricing.go:25");
  await sees("dialog .row.cursor", "pricing.go:25");
  await page.keyboard.press("Enter");
  await sees(".line-tests h2", "Line 25 ");
  await sees(".code:focus", "");
});

test("a selection shows its own code, and outlasts a visit to another tab", async (t) => {
  const one = noren("tests").tests.find(({ name }) => !name.includes("/"));
  const { page, sees } = await visit(t, DEMO, { view: "source", test: keyOf(one) });
  await sees(".test-code", `func ${one.name}(`);
  await page.locator("nav a", { hasText: "Tests" }).click();
  await sees(".ranking", "");
  await page.locator("nav a", { hasText: "Source" }).click();
  await sees(".details .title", one.name);
});

test("files sort by coverage, and a link to nothing says so", async (t) => {
  const { page, go, sees, texts } = await visit(t, DEMO, {});
  await page.getByRole("button", { name: "Least covered first" }).click();
  const shares = (await texts('.folders [aria-level="1"] .percent')).map(Number.parseFloat);
  assert.ok(shares.length > 1);
  assert.deepEqual(
    shares,
    shares.toSorted((a, b) => a - b),
  );
  for (const route of [{ view: "gone" }, { folder: "gone" }, { view: "mutants", id: "gone" }]) {
    await go(route);
    await sees("#notice", `This page has no ${route.id ? "survivor" : Object.keys(route)[0]} gone`);
  }
});
