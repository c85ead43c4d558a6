// The precomputed studies: what their logs are, and the way from one to the other.
import { get, optional } from "../api.js";
import { h } from "../dom.js";
import { link } from "../router.js";

export const REAL_LIFE = "real-life";

/** The texts of each precomputed study, the preferred one first. `logs` follows a number in a sentence. */
export const SHIPPED = new Map([
  [
    REAL_LIFE,
    {
      name: "Real-life logs",
      logs: "logs that behave like real ones, with skewed choices, rework, noise and unfinished cases",
    },
  ],
  [
    "paper",
    {
      name: "The paper's logs",
      logs: "logs like those of the SHAining paper: small, with fair choices and no noise, unlike most real ones",
    },
  ],
]);

let known;

/** The precomputed studies that this server has. They do not change while it runs. */
export async function shippedStudies() {
  known ??= await Promise.all([...SHIPPED.keys()].map((id) => optional(get(`/v1/studies/${id}`))));
  return known.filter(Boolean);
}

/** Links to the same view of each precomputed study, with the filters that it can keep. */
export function shippedSwitch(studies, current, view, { metric, miner, versus, feature, ...valuation }) {
  const choice = ({ id, spec }) => {
    const label = (given) => spec.miners.find(({ label }) => label === given)?.label;
    const kept = {
      metric: spec.metrics.find((name) => name === metric),
      miner: label(miner),
      versus: label(versus),
      feature: Object.keys(spec.features).find((name) => name === feature),
      ...valuation,
    };
    const attributes = {
      id: `shipped-${id}`,
      href: link(`/studies/${id}/${view}`, kept),
      "aria-current": id === current && "true",
      "data-tip": `Generated ${SHIPPED.get(id).logs}.`,
    };
    return h("a", attributes, SHIPPED.get(id).name);
  };
  return studies.length > 1 && h("nav.switch", { "aria-label": "Precomputed studies" }, studies.map(choice));
}
