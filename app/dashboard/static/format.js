// Numbers, times and lists as people read them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const significant = formatter({ maximumSignificantDigits: 3 });
const whole = formatter({ maximumFractionDigits: 0 });
const precise = formatter({ maximumSignificantDigits: 5 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 2 });
const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const conjunction = new Intl.ListFormat("en-GB");

/** Whether a value is zero, apart from rounding errors. */
export const isZero = (value) => Math.abs(value) < 1e-12;

export function number(value) {
  if (value == null) return "–";
  if (isZero(value)) return "0";
  const size = Math.abs(value);
  // A fitness of 1 is a promise, which 0.9996 does not keep.
  if (value > 0.999 && value < 1 && !isZero(1 - value)) return "0.999";
  const write = size < 1e-4 || size >= 1e12 ? scientific : size >= 1000 ? whole : significant;
  return write(value).toLowerCase().replaceAll("-", "−");
}

/** A feature's value, with the digits to tell it from its neighbours. */
export const target = (value) => (value == null ? "–" : precise(value).replace("-", "−"));
export const tick = (value) => (Math.abs(value) >= 1e4 ? compact(value).replace("-", "−") : number(value));
export const signed = (value) => (value > 0 && !isZero(value) ? "+" : "") + number(value);
export const count = (n, noun, plural = `${noun}s`) => `${whole(n)}\u00a0${n === 1 ? noun : plural}`;
export const integer = (n) => (n == null ? "–" : whole(n));
export const listed = (words) => conjunction.format(words);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A share that is not quite none or all never reads as if it were. */
export function percent(share) {
  const text =
    share > 1e-9 && share < 0.005 ? "<1" : share >= 0.995 && share < 1 - 1e-9 ? ">99" : whole(100 * share);
  return `${text}\u00a0%`;
}

export function duration(seconds) {
  const units = [
    [2 * 86400, 86400, "day"],
    [5400, 3600, "hour"],
    [90, 60, "minute"],
    [0, 1, "second"],
  ];
  const [, size, unit] = units.find(([from]) => seconds >= from);
  return count(Math.max(1, Math.round(seconds / size)), unit);
}

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A time for a file's name, in the user's zone. */
export const stamp = (time) => new Date(time).toLocaleString("sv").replaceAll(":", "");

/** A coalition as the API's filters take it. */
export function coalitionText(coalition) {
  return Object.keys(coalition)
    .sort()
    .map((name) => `${name}=${coalition[name]}`)
    .join(";");
}
