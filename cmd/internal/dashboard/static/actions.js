// Sends the forms of actions, and shows the answers.

import {request} from './server.js';

const toastMilliseconds = 8000;

const toast = document.getElementById('toast');
let toastTimer;
// The forms that await their answer. None holds another up, as that may be an abort.
const sending = new Set();

/** Opens a copy of a button's dialog. No frame changes the copy, so it stays for the step that was on the screen. */
export function ask(button) {
  const dialog = button.nextElementSibling.content.firstElementChild.cloneNode(true);
  document.body.append(dialog);
  dialog.addEventListener('close', () => dialog.remove());
  dialog.querySelector('[data-closes]').addEventListener('click', () => dialog.close());
  dialog.showModal();
}

export async function send(form) {
  if (sending.has(form)) return;
  sending.add(form);
  document.body.ariaBusy = 'true';
  const {ok, text} = await post(form);
  sending.delete(form);
  if (sending.size === 0) document.body.ariaBusy = null;

  const dialog = form.closest('dialog[open]');
  if (dialog && !ok) {
    Object.assign(dialog.querySelector('[role=alert]'), {textContent: text, hidden: false});
    return;
  }
  dialog?.close();
  Object.assign(toast, {textContent: text, className: ok ? 'done' : 'refused'});
  clearTimeout(toastTimer);
  // A refusal stays until it is clicked away, or another answer comes.
  if (ok) toastTimer = setTimeout(dismiss, toastMilliseconds);
}

export function dismiss() {
  toast.textContent = '';
}

async function post(form) {
  try {
    const response = await request(form.action, {method: 'POST', body: new URLSearchParams(new FormData(form))});
    return {ok: response.ok, text: (await response.text()).trim()};
  } catch {
    return {ok: false, text: 'The dashboard has not answered, so the action may or may not have been taken.'};
  }
}
