// Connects clicks, keys and the address to the view and its actions.

import {ask, dismiss, send} from './actions.js';
import {takeToken} from './server.js';
import {follow, stop} from './view.js';

document.addEventListener('click', event => {
  const link = event.target.closest('a[href^="/"]');
  const button = event.target.closest('[data-action]');
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    history.pushState(null, '', link.href);
    scrollTo(0, 0);
    follow({afresh: true});
  } else if (button && event.detail > 1) {
    // By the second click of a double click, the button may stand for the next step.
    event.preventDefault();
  } else if (button?.hasAttribute('data-asks')) {
    ask(button);
  } else if (event.target.id === 'toast') {
    dismiss();
  }
});

document.addEventListener('submit', event => {
  event.preventDefault();
  if (event.target.id === 'filter') document.querySelector('.apps a')?.focus();
  else send(event.target);
});

document.addEventListener('input', event => {
  const {form} = event.target;
  if (form?.id !== 'filter') return;
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ''));
  history.replaceState(null, '', query.size > 0 ? `/?${query}` : '/');
  follow();
});

document.addEventListener('keydown', event => {
  const search = document.querySelector('#filter input');
  if (event.key === '/' && search && event.target !== search) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === 'Escape') {
    dismiss();
  } else if (event.repeat && event.target.closest('[data-action], dialog') && event.key === 'Enter') {
    // A key that is held down would approve step after step, or answer the dialog that it has opened.
    event.preventDefault();
  }
});

// A browser allows only a few connections to one server, so a hidden tab gives its own up.
document.addEventListener('visibilitychange', () => document.hidden ? stop() : follow());

addEventListener('popstate', () => {
  document.querySelector('dialog[open]')?.close();
  takeToken();
  follow({afresh: true});
});

takeToken();
if (!document.hidden) follow();
