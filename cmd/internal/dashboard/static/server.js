// Requests to the dashboard's server, with the token.

// Storage belongs to one port, so the token reaches the other tabs and no other server on this host.
const tokenKey = 'token';

/** Moves a token from the address into storage, so that it is not copied with a link. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get(tokenKey);
  if (token === null) return;
  localStorage.setItem(tokenKey, encodeURIComponent(token));
  history.replaceState(null, '', location.pathname + location.search);
}

export function request(path, options) {
  return fetch(path, {...options, headers: {Authorization: `Bearer ${localStorage.getItem(tokenKey)}`}});
}

/** Yields the frames of a stream, which are lines of JSON. */
export async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split('\n');
    unfinished = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
