// Keeps the page on the view that the address names.

import {patchChildren} from './patch.js';
import {frames, request} from './server.js';

const retryMilliseconds = 1000;

const view = document.getElementById('view');
const lost = document.getElementById('lost');

let following = new AbortController();

export function stop() {
  following.abort();
}

/** Shows the view of the address until the next call. With afresh, its first frame also takes the focus. */
export async function follow({afresh = false} = {}) {
  stop();
  const {signal} = following = new AbortController();
  if (afresh) setConnection('loading');
  while (!signal.aborted) {
    try {
      const response = await request(`/live${location.pathname}${location.search}`, {signal});
      if (!response.ok) {
        showTemplate(response.status === 401 ? 'no-token' : 'no-view');
        return;
      }
      for await (const frame of frames(response)) {
        if (signal.aborted) return;
        show(frame, afresh);
        afresh &&= !frame.html;
      }
    } catch (error) {
      // A failure of the network is a TypeError.
      if (!signal.aborted && !(error instanceof TypeError)) throw error;
    }
    if (signal.aborted) return;
    showLost('The dashboard does not answer.', 'Is kubectl stackset dashboard still running?');
    await new Promise(resolve => setTimeout(resolve, retryMilliseconds));
  }
}

function show(frame, afresh) {
  if (frame.lost) {
    showLost('The connection to the cluster is lost.', `Trying again: ${frame.lost}`);
    return;
  }
  // The server has escaped all text from the cluster, and the content policy would run no script that was missed.
  const wanted = document.createElement('template');
  wanted.innerHTML = frame.html;
  if (afresh) view.querySelector('#filter')?.reset();
  patchChildren(view, wanted.content);
  document.title = frame.title;
  setConnection('live');
  if (afresh && document.activeElement === document.body) view.querySelector('main').focus({preventScroll: true});
}

function showTemplate(id) {
  view.replaceChildren(document.getElementById(id).content.cloneNode(true));
  setConnection('refused');
}

/** Leaves the last frame to be read, but not to be acted on. The next one enables its own buttons. */
function showLost(what, detail) {
  lost.querySelector('b').textContent = what;
  lost.querySelector('span').textContent = detail;
  for (const button of view.querySelectorAll('[data-action]')) button.disabled = true;
  setConnection('lost');
}

function setConnection(state) {
  document.body.dataset.connection = state;
  lost.hidden = state !== 'lost';
}
