// Sends `state` to the server whenever it changes, and draws the answer.

const byId = (id) => document.getElementById(id);
const layout = await (await fetch("layout")).json();
const state = { box: "", ticked: layout.facets.map(() => []), period: null, newest: false, page: 0 };

// Children that are strings become text nodes, so no value is ever read as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The one exception: winnow.snippet has escaped the row's text, and added only <b> and </b>.
const snippet = (tag, html) => element(tag, { innerHTML: html });

const number = (value) => value.toLocaleString("en");
const valueLabel = (value) => value ?? "(none)";

function periodLabel(start) {
  const length = { minute: 16, hour: 16, day: 10, week: 10, month: 7 }[layout.unit] ?? 4;
  return start.slice(0, length).replace("T", " ");
}

function tick(facet, value) {
  const toggled = (old) => (old.includes(value) ? old.filter((v) => v !== value) : [...old, value]);
  change({ ticked: state.ticked.map((old, i) => (i === facet ? toggled(old) : old)) });
}

function drawSummary({ total, typos }) {
  const rows = `${number(total)} ${total === 1 ? "row" : "rows"}`;
  byId("total").textContent = typos && total ? `${rows} with a similar spelling` : rows;
  const chip = (label, onclick) => element("button", { onclick, title: "Remove" }, label);
  byId("chosen").replaceChildren(
    ...state.ticked.flatMap((values, i) => values.map((v) => chip(valueLabel(v), () => tick(i, v)))),
    ...(state.period ? [chip(periodLabel(state.period), () => change({ period: null }))] : []),
  );
  byId("best").ariaPressed = !state.newest;
  byId("newest").ariaPressed = state.newest;
}

function facetList(counts, i) {
  const option = ([value, count]) =>
    element(
      "button",
      { onclick: () => tick(i, value), ariaPressed: state.ticked[i].includes(value), title: value ?? "" },
      element("span", {}, valueLabel(value)),
      element("small", {}, number(count)),
    );
  return element("div", {}, element("h2", {}, layout.facets[i]), ...counts.map(option));
}

function drawHistogram({ histogram }) {
  const counts = new Map(histogram);
  const tallest = Math.max(1, ...layout.periods.map((start) => counts.get(start) ?? 0));
  const bar = (start) => {
    const count = counts.get(start) ?? 0;
    const node = element("button", {
      title: `${periodLabel(start)}: ${number(count)}`,
      disabled: count === 0,
      ariaPressed: start === state.period,
      onclick: () => change({ period: start === state.period ? null : start }),
    });
    node.style.setProperty("--height", `${(100 * count) / tallest}%`);
    return node;
  };
  byId("bars").replaceChildren(...layout.periods.map(bar));
}

function hitItem([heading, ...snippets]) {
  const details = snippets.splice(snippets.length - layout.details.length);
  const detail = (value, i) =>
    value === null
      ? []
      : element("span", {}, element("i", {}, layout.details[i]), value.replace(/ 00:00:00(\+00)?$/, ""));
  return element(
    "li",
    {},
    ...(heading ? [snippet("h3", heading)] : []),
    ...snippets.filter(Boolean).map((html) => snippet("p", html)),
    element("footer", {}, ...details.flatMap(detail)),
  );
}

function statementBlock({ sql, milliseconds }, i) {
  const time = element("b", {}, `${milliseconds.toFixed(1)} ms`);
  const title = element("h2", {}, ["The hits", "The total and the facets"][i], time);
  return element("div", {}, title, element("pre", {}, sql));
}

function draw(answer) {
  drawSummary(answer);
  drawHistogram(answer);
  byId("facets").replaceChildren(...answer.facets.map(facetList));
  byId("hits").replaceChildren(...answer.hits.map(hitItem));
  byId("statements").replaceChildren(...answer.statements.map(statementBlock));
  byId("page").textContent = answer.pages ? `Page ${state.page + 1} of ${number(answer.pages)}` : "";
  byId("previous").disabled = state.page === 0;
  byId("next").disabled = state.page + 1 >= answer.pages;
}

// One request at a time. If the state moves on meanwhile, its answer is dropped and we ask again.
let asking = false;
async function change(changes) {
  Object.assign(state, { page: 0 }, changes);
  if (asking) return;
  document.body.ariaBusy = asking = true;
  const asked = JSON.stringify(state);
  try {
    const response = await fetch(`search?${encodeURIComponent(asked)}`);
    if (!response.ok) throw new Error(response.status === 400 ? await response.text() : response.statusText);
    const answer = await response.json();
    if (asked === JSON.stringify(state)) draw(answer);
  } catch (error) {
    byId("total").textContent = error.message;
    byId("hits").replaceChildren();
  }
  document.body.ariaBusy = asking = false;
  if (asked !== JSON.stringify(state)) change({ page: state.page });
}

function turn(pages) {
  change({ page: Math.max(0, state.page + pages) });
  scrollTo(0, 0);
}

byId("box").oninput = (event) => change({ box: event.target.value });
byId("best").onclick = () => change({ newest: false });
byId("newest").onclick = () => change({ newest: true });
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);

byId("order").hidden = byId("histogram").hidden = layout.periods.length === 0;
if (layout.periods.length) {
  const [first, last] = [layout.periods[0], layout.periods.at(-1)].map(periodLabel);
  const labels = [first, `${layout.time}, by ${layout.unit}`, last];
  byId("axis").append(...labels.map((label) => element("span", {}, label)));
}
change({ box: byId("box").value });
