// Questions, latency and cost over time.

import { get, path } from "../api.js";
import { useLoad } from "../state.js";
import { Button, Loaded, html } from "../ui.js";
import { useState } from "../vendor/libraries.js";
import { day, plural } from "../words.js";

const SPANS = [7, 30, 90];
const count = (value) => value.toLocaleString("en");
const seconds = (milliseconds) => (milliseconds === null ? "–" : `${(milliseconds / 1000).toFixed(milliseconds < 1000 ? 2 : 1)} s`);
const dollars = (value) => `$${value.toFixed(value > 0 && value < 0.1 ? 4 : 2)}`;

// Each chart's title, how it writes a value, and its series from the bottom up.
const CHARTS = [
  ["Questions", count, { Answered: (each) => each.answered, Unsure: (each) => each.unsure, "Not found": (each) => each.not_found }],
  ["Time to answer", seconds, { Median: (each) => each.median_ms ?? 0, "95th percentile": (each) => each.p95_ms - each.median_ms }],
  ["Cost", dollars, { "Paid models": (each) => each.cost }],
];

export function Usage() {
  const [days, setDays] = useState(30);
  const loaded = useLoad(() => get(path("admin/usage", null, { days })), [days]);
  return html`
    <div class="filters">
      <div class="segments" role="group" aria-label="Span">
        ${SPANS.map((span) => html`<${Button} aria-pressed=${span === days} onClick=${() => setDays(span)}>${span} days<//>`)}
      </div>
    </div>
    <${Loaded} from=${loaded}>${({ days: daily, total }) => html`
      <${Totals} ...${total} />
      <div class="charts">${CHARTS.map(([title, format, series]) => html`<${Chart} title=${title} format=${format} series=${series} daily=${daily} />`)}</div>
      <${Table} daily=${daily.filter(({ questions }) => questions).reverse()} />`}
    <//>`;
}

function Totals({ questions, answered, median_ms, cost, unpriced }) {
  const figures = {
    Questions: count(questions),
    Answered: questions ? `${Math.round((100 * answered) / questions)}%` : "–",
    "Median time": seconds(median_ms),
    [unpriced ? `Cost, without ${plural(unpriced, "unpriced question")}` : "Cost"]: dollars(cost),
  };
  return html`<dl class="totals">${Object.entries(figures).map(([name, value]) => html`<div class="card"><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function Chart({ title, format, series, daily }) {
  const stacks = daily.map((each) => Object.values(series).map((valueOf) => valueOf(each)));
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const highest = Math.max(...stacks.map(sum));
  return html`
    <figure class="card chart">
      <figcaption>
        <h2>${title}</h2>
        <ul class="legend">${Object.keys(series).map((name, index) => html`<li><i class="series-${index}" />${name}</li>`)}</ul>
      </figcaption>
      <small>${format(highest)}</small>
      <div class="bars" role="img" aria-label="${title} by day, at most ${format(highest)}. The table below has the figures.">
        ${stacks.map((values, index) => html`
          <div title="${day(daily[index].day)}: ${format(sum(values))}">
            ${values.map((value, level) => html`<i class="series-${level}" style=${{ height: `${(100 * value) / (highest || 1)}%` }} />`)}
          </div>`)}
      </div>
      <div class="axis"><small>${day(daily[0].day)}</small><small>${day(daily.at(-1).day)}</small></div>
    </figure>`;
}

function Table({ daily }) {
  const columns = ["Day (UTC)", "Answered", "Unsure", "Not found", "Median", "95th percentile", "Tokens", "Cost"];
  const cells = (each) => [
    day(each.day), ...[each.answered, each.unsure, each.not_found].map(count), seconds(each.median_ms), seconds(each.p95_ms),
    count(each.input_tokens + each.output_tokens), dollars(each.cost),
  ];
  return html`
    <details>
      <summary>The figures</summary>
      <div class="table" tabindex="0">
        <table>
          <thead><tr>${columns.map((name) => html`<th>${name}</th>`)}</tr></thead>
          <tbody>${daily.map((each) => html`<tr>${cells(each).map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
        </table>
      </div>
    </details>`;
}
