// Changes the page in place, so that a new frame keeps the focus, the scroll positions and what is being typed.

/** Makes the children of an element equal to those of another node, which is used up. */
export function patchChildren(live, wanted) {
  const twins = pair([...live.childNodes], [...wanted.childNodes]);
  // Those that go are removed first. Otherwise all behind them would be moved, and a move takes the focus away.
  const kept = new Set(twins.values());
  for (const child of [...live.childNodes]) {
    if (!kept.has(child)) child.remove();
  }
  let next = live.firstChild;
  for (const [child, twin] of twins) {
    if (twin && twin === next) next = next.nextSibling;
    else live.insertBefore(twin ?? child, next);
    if (twin) patchNode(twin, child);
  }
}

/** Finds a live node for each wanted one: that with its id, or else the next of its kind. Blanks are made anew. */
function pair(live, wanted) {
  const keyOf = node => `${node.nodeName}#${node.id ?? ''}`;
  const unused = Map.groupBy(live.filter(node => !isBlank(node)), keyOf);
  return new Map(wanted.map(node => [node, isBlank(node) ? undefined : unused.get(keyOf(node))?.shift()]));
}

function isBlank(node) {
  return node.nodeType === Node.TEXT_NODE && node.data.trim() === '';
}

function patchNode(live, wanted) {
  if (live.nodeType !== Node.ELEMENT_NODE) {
    if (live.data !== wanted.data) live.data = wanted.data;
    return;
  }
  for (const name of live.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const {name, value} of wanted.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  if (live instanceof HTMLTemplateElement) live.content.replaceChildren(wanted.content);
  else if (!live.isEqualNode(wanted) || live.querySelector('template')) patchChildren(live, wanted);
}
