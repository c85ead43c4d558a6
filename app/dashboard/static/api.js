// Requests to the service, with the API key if there is one.

const KEY = "shaining-key";

export const storedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function storeKey(key, remember) {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  if (key) (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

/** The server's problem details. Status 0 means that it did not answer. */
export class Problem extends Error {
  constructor({ status, type, detail, reading, errors = [] }) {
    super(detail);
    Object.assign(this, { status, reading, errors, pastLimit: type === "urn:shaining:problem:past-limit" });
  }
}

/** The query of a URL, without the parameters that are null. */
export function search(parameters = {}) {
  const text = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null),
  ).toString();
  return text && `?${text}`;
}

/** An address of the API, relative to the page. A proxy may serve both under a prefix, which a job's `url` may have. */
export const address = (url) => url.replace(/^[^?]*\/(?=v1\/)/, "");

export async function send(url, { headers, ...options } = {}) {
  const key = storedKey();
  let response;
  try {
    response = await fetch(address(url), {
      ...options,
      headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    });
  } catch {
    throw new Problem({ status: 0, detail: "The server does not answer. Check that it is running." });
  }
  if (response.ok) return response;
  // Whichever request finds it out, the page must ask for a key.
  if (response.status === 401 && key === storedKey()) dispatchEvent(new Event("keyrefused"));
  const unexplained = {
    status: response.status,
    detail: `The server answered with status ${response.status}.`,
  };
  throw new Problem({ ...unexplained, ...(await response.json().catch(() => null)) });
}

export const get = async (path, parameters) => (await send(path + search(parameters))).json();
export const getBlob = async (url) => (await send(url)).blob();
export const remove = (path) => send(path, { method: "DELETE" });

export async function post(url, body, headers) {
  return (await send(url, { method: "POST", body: JSON.stringify(body), headers })).json();
}

export function postForm(url, fields, headers) {
  const body = new FormData();
  Object.entries(fields).forEach((field) => body.append(...field));
  return send(url, { method: "POST", body, headers });
}

export const upload = async (url, fields, headers) => (await postForm(url, fields, headers)).json();

/** Until it is answered, the same request has the same key. So a retry finds what the first try made. */
async function once(request, attempt) {
  const name = `shaining-attempt ${JSON.stringify(request)}`;
  const key = sessionStorage.getItem(name) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(name, key);
  const made = await attempt({ "Idempotency-Key": key });
  sessionStorage.removeItem(name);
  return made;
}

export const startJob = (url, body) => once([url, body], (headers) => post(url, body, headers));

export function uploadOnce(url, fields) {
  const { name, size, lastModified } = fields.file;
  return once([url, fields, name, size, lastModified], (headers) => upload(url, fields, headers));
}

/** A list with the items of all its pages. */
export async function getAll(path, parameters) {
  const page = (offset) => get(path, { ...parameters, limit: 10000, offset });
  const list = await page(0);
  for (let offset = 10000; offset < list.total; offset += 10000)
    list.items.push(...(await page(offset)).items);
  return list;
}

/** Turns a request's 404 into null. */
export const optional = (request) =>
  request.catch((error) => (error.status === 404 ? null : Promise.reject(error)));
