// Which page answers to which path.
import { Problem, storedKey, storeKey } from "./api.js";
import { COLOURS } from "./names.js";
import { builderPage } from "./pages/builder.js";
import { homePage } from "./pages/home.js";
import { importPage } from "./pages/import.js";
import { keyPage } from "./pages/key.js";
import { logPage } from "./pages/log.js";
import { logsPage } from "./pages/logs.js";
import { studiesPage } from "./pages/studies.js";
import { studyPage } from "./pages/study.js";
import { failure } from "./parts/states.js";
import { showTips } from "./parts/tip.js";
import { refresh, start } from "./router.js";
import { isCausal, loadCatalogues } from "./words.js";

const ROUTES = [
  [/^\/$/, "findings", homePage],
  [/^\/studies$/, "studies", studiesPage],
  [/^\/studies\/new$/, "studies", builderPage],
  [/^\/studies\/import$/, "studies", importPage],
  [/^\/studies\/(real-life|paper)(?:\/(\w+))?$/, "findings", studyPage],
  [/^\/studies\/(\w+)(?:\/(\w+))?$/, "studies", studyPage],
  [/^\/logs$/, "logs", logsPage],
  [/^\/logs\/(\w+)(?:\/(\w+))?$/, "logs", logPage],
];

for (const [name, shades] of Object.entries(COLOURS))
  document.documentElement.style.setProperty(`--${name}`, `light-dark(${shades})`);

const forget = document.getElementById("forget");
forget.addEventListener("click", () => (storeKey(null), refresh()));
document.getElementById("skip").addEventListener("click", () => document.querySelector("main").focus());
// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
showTips();

let locked = false;
const lock = (now) => locked !== now && ((locked = now), refresh());
addEventListener("keyrefused", () => lock(true));

start(async (place) => {
  const [pattern, section, page] = ROUTES.find(([pattern]) => pattern.test(place.path)) ?? [];
  for (const item of document.getElementById("sections").children) {
    item.ariaCurrent = item.dataset.section === section ? "page" : null;
  }
  try {
    if (locked) return keyPage(() => lock(false));
    if (!page) throw new Problem({ status: 404, detail: "The dashboard has no page at this address." });
    await loadCatalogues();
    return await page(place, ...place.path.match(pattern).slice(1));
  } catch (error) {
    return failure(error, "h1");
  } finally {
    forget.hidden = !storedKey();
    if (!place.signal.aborted) document.body.classList.toggle("causal", isCausal());
  }
});
