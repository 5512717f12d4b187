// Draws the page from the data beside it. Users' text only ever becomes text nodes, never markup.
const data = JSON.parse(document.getElementById("data").textContent);
const { cases, counts, settings } = data;
const RELATIONS = ["exact", "near_copy", "paraphrase", "variant", "contains", "overlap", "similar"];
const PAGE_SIZE = 20;
const state = {
  chinese: (data.language ?? navigator.language).startsWith("zh"),
  search: "", relation: "", threshold: settings.threshold,
};

const say = (key, ...values) => WORDS[key][+state.chinese].replace(/\{(\d)\}/g, (_, at) => values[at]);
const number = (value) => (value ?? 0).toLocaleString("en");
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const total = (prefix) => sum(Object.entries(counts).filter(([name]) => name.startsWith(prefix)).map(([, count]) => count));
const known = (id) => (Object.hasOwn(cases.documents, id) ? cases.documents[id] : undefined);
const labels = (row) => (row?.labels ?? []).filter(Boolean).join(" · ");
const allPairs = sum(Object.values(cases.histogram).flat());

function make(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const note = (...children) => make("p.note", {}, ...children);
const badge = (relation) => make(`span.badge.${relation}`, {}, say(relation));
const meter = (share) => make("div.meter", {}, make("div", { style: `width:${share * 100}%` }));
const section = (id, title, ...children) => make("section", { id }, make("h2", {}, title), ...children);
const warning = (...parts) => Object.assign(section(...parts), { className: "warning" });
const figure = (text) => make("td.number", {}, text);

function table(headings, rows) {
  const cell = (value) => (value instanceof HTMLTableCellElement ? value : make("td", {}, value));
  const head = headings && make("tr", {}, headings.map((heading) => make("th", {}, heading)));
  return make("div.scroll", {}, make("table", {}, head, rows.map((row) => make("tr", {}, row.map(cell)))));
}

function finder(id) {
  const onclick = () => {
    state.search = document.getElementById("search").value = id;
    drawPairs();
    document.getElementById("pairs").scrollIntoView();
  };
  return make("button.link", { onclick }, id);
}

function warnings() {
  const unchecked = total("status_") - (counts.status_ok ?? 0) - (counts.status_superseded ?? 0);
  const rows = cases.unread.map((row) => [row.id, labels(row) || row.file, say(row.status)]);
  return [
    unchecked > 0 && warning("unread", say("unread", number(unchecked)), note(say("unreadNote")), table(null, rows)),
    data.skipped.length > 0 && warning("skipped", say("skipped"), note(data.skipped.join(", "))),
    data.changed.length > 0 && warning("changed", say("changed"), note(say("changedNote")), note(data.changed.join(", "))),
    settings.passages && Object.keys(data.caps).length > 0 && warning("capped", say("capped"), note(say("cappedNote"))),
  ];
}

function totals() {
  const merging = settings.merge.length > 0 ? [["kept", counts.kept], ["dropped", total("dropped_")], ["clusters", counts.clusters]] : [];
  const tiles = [["documents", counts.documents], ...merging, ["pairs", allPairs], ["unchecked", total("status_") - (counts.status_ok ?? 0)]];
  return make("div.tiles", { id: "totals" }, tiles.map(([key, count]) => make("section", {}, make("strong", {}, number(count)), say(key))));
}

function funnel() {
  const rows = counts.documents ?? 0;
  const steps = [(rows * (rows - 1)) / 2 + rows * counts.earlier_documents, ...data.funnel];
  const share = (count) => Math.log1p(count) / Math.log1p(Math.max(...steps, 1));
  const names = ["possible", "sharing", "scored", "related"];
  const legend = RELATIONS.filter((name) => cases.histogram[name]).map((name) => make("span", { style: "margin-right:14px;display:inline-block" }, badge(name), number(sum(cases.histogram[name]))));
  return section("funnel", say("funnel"), table(null, steps.map((count, at) => [say(names[at]), meter(share(count)), figure(number(count))])), make("p", { style: "margin-top:14px" }, legend));
}

function scores() {
  const inBin = (name, bin) => sum((cases.histogram[name] ?? []).slice(2 * bin, bin === 49 ? 101 : 2 * bin + 2));
  const bins = Array.from({ length: 50 }, (_, bin) => RELATIONS.map((name) => inBin(name, bin)));
  const tallest = Math.max(1, ...bins.map(sum));
  const bars = bins.map((bin, at) => make("div.bin", { title: `${(at / 50).toFixed(2)}: ${number(sum(bin))}` },
    bin.map((count, relation) => count > 0 && make(`div.${RELATIONS[relation]}`, { style: `height:${Math.max(1, (count / tallest) * 126)}px` }))));
  const [line, effect] = [make("div.line", {}), make("p.note", { id: "effect" })];
  const from = (threshold) => sum(cases.undisputed.slice(Math.round(threshold * 100)));
  const show = () => {
    const change = from(state.threshold) - from(settings.threshold);
    line.style.left = `${state.threshold * 100}%`;
    effect.textContent = say("threshold", state.threshold.toFixed(2), number(from(state.threshold)), (change < 0 ? "" : "+") + number(change), settings.threshold);
  };
  const oninput = (event) => { state.threshold = +event.target.value; show(); drawPairs(); };
  const slider = make("input", { id: "threshold", type: "range", min: 0, max: 1, step: 0.01, value: state.threshold, oninput, ariaLabel: say("scores") });
  show();
  return section("scores", say("scores"), make("div.histogram", {}, bars, line), make("div.axis.note", {}, ["0", "0.25", "0.5", "0.75", "1"].map((tick) => make("span", {}, tick))), slider, effect);
}

function rankings() {
  const clusters = cases.clusters.map(([id, size, members]) => [figure(number(size)), finder(id), labels(known(id)), members.join(", ")]);
  const rates = cases.by_overlap.map((row) => [finder(row.id), labels(row), meter(row.rate), figure(percent(row.rate))]);
  return [
    clusters.length > 0 && section("clusters", say("largest"), table([say("size"), say("keptCopy"), "", say("members")], clusters)),
    rates.length > 0 && section("rates", say("byOverlap"), table([say("document"), "", say("rate"), ""], rates), rates.length >= 1000 && note(say("highest", number(rates.length)))),
    data.template.length > 0 && section("template", say("template"), table(null, data.template.map((sentence) => [sentence]))),
  ];
}

/** Whether the slider's threshold puts a pair on the other side of the line than the run's did. */
function crossing(pair) {
  const isUndisputed = RELATIONS.indexOf(pair.relation) < 3 || (pair.relation === "similar" && pair.differences.length === 0);
  const [was, is] = [settings.threshold, state.threshold].map((threshold) => pair.score >= threshold);
  return isUndisputed && was !== is ? (is ? "wouldMerge" : "wouldPart") : "";
}

function matching() {
  const wanted = state.search.trim().toLowerCase();
  const words = (pair) => (pair.words ??= [...pair.ids, ...pair.ids.map((id) => labels(known(id))), ...pair.texts.map((runs) => (runs ?? []).map(([, text]) => text).join(""))].join("\n").toLowerCase());
  const found = data.pairs.filter((pair) => (!state.relation || pair.relation === state.relation) && (!wanted || words(pair).includes(wanted)));
  return found.sort((a, b) => Boolean(crossing(b)) - Boolean(crossing(a)) || b.score - a.score);
}

function side(pair, at) {
  const run = ([mark, text]) => (mark === "plain" ? text : mark === "omitted" ? make("span.omitted", {}, say("omitted", number(+text))) : make(`mark.${mark}`, {}, text));
  const origin = pair.origins[at] === "input" ? labels(known(pair.ids[at])) : say(pair.origins[at]);
  return make("div", {}, make("strong", {}, pair.ids[at]), " ", make("span.note", {}, [origin, say("coverage", percent(pair.coverage[at]))].filter(Boolean).join(" · ")),
    make("div.text", {}, pair.texts[at]?.map(run) ?? note(say("gone"))));
}

function card(pair) {
  const fact = (text) => (text ? make("mark.conflict", {}, text) : say("nothing"));
  const parts = [say("parts", ...pair.parts.map((part) => part.toFixed(2))), ...pair.fields.map(([name, share]) => `${name} ${(+share).toFixed(2)}`)];
  const heading = make("div", {}, badge(pair.relation), make("strong", {}, say("score", pair.score.toFixed(2))), " ", make("span.note", {}, parts.join(" · ")), " ",
    crossing(pair) && make("span.moves", {}, say(crossing(pair))),
    pair.differences.length > 0 && make("div", {}, pair.differences.map(([kind, a, b]) => make("span", { style: "margin-right:18px" }, make("span.note", {}, `${say(kind)} `), fact(a), " / ", fact(b)))));
  return make("article.pair", {}, heading, make("div.sides", {}, side(pair, 0), side(pair, 1)));
}

function drawPairs(shown = PAGE_SIZE) {
  const found = matching();
  const more = found.length > shown && make("button.more", { onclick: () => drawPairs(shown + 5 * PAGE_SIZE), style: "margin-top:14px" }, say("more"));
  const partial = allPairs > data.pairs.length && ` ${say("partial", number(data.pairs.length), number(allPairs), number(data.exported))}`;
  const legend = [" ", make("mark.shared", {}, say("shared")), " ", make("mark.conflict", {}, say("conflict"))];
  document.getElementById("list").replaceChildren(make("div", {}, note(say("matching", number(found.length)), partial, legend), found.slice(0, shown).map(card), more));
}

function exportPairs() {
  // The apostrophe keeps Excel from running a formula, and from making a number of an id.
  const cell = (value) => (typeof value === "number" ? value : `"${String(value).replace(/^(?=\s*[=+\-@]|[\t\r]|0\d+$|\d{12,}$)/, "'").replaceAll('"', '""')}"`);
  const rows = matching().map((pair) => [...pair.ids, ...pair.ids.map((id) => labels(known(id))), pair.relation, pair.score, ...pair.coverage, pair.differences.map(([kind, a, b]) => `${kind}: ${a} | ${b}`).join("; ")]);
  const header = ["id_a", "id_b", "label_a", "label_b", "relation", "score", "coverage_a", "coverage_b", "differences"];
  const file = new Blob(["\ufeff", [header, ...rows].map((row) => row.map(cell).join(",")).join("\r\n")], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: "pairs.csv" }).click();
}

function pairs() {
  const filter = (key) => (event) => { state[key] = event.target.value; drawPairs(); };
  const options = [["", "all"], ...RELATIONS.filter((name) => cases.histogram[name]).map((name) => [name, name])];
  return section("pairs", say("sideBySide"), make("div.controls", {},
    make("input", { id: "search", type: "search", placeholder: say("search"), value: state.search, oninput: filter("search") }),
    make("select", { id: "relation", onchange: filter("relation"), ariaLabel: say("all") }, options.map(([value, key]) => make("option", { value, selected: value === state.relation }, say(key)))),
    make("button", { id: "export", onclick: exportPairs }, say("export"))), make("div", { id: "list" }));
}

function draw() {
  document.documentElement.lang = state.chinese ? "zh-CN" : "en";
  document.title = say("title");
  const inputs = data.inputCount > data.inputs.length ? say("moreFiles", data.inputs[0], number(data.inputCount)) : data.inputs.join(", ");
  const header = make("header", {}, make("div", {}, make("h1", {}, say("title")), note(say("about", data.finished.slice(0, 10), data.version, inputs))),
    make("button", { id: "language", onclick: () => { state.chinese = !state.chinese; draw(); } }, say("otherLanguage")));
  document.querySelector("main").replaceChildren(make("div", {}, header, warnings(), totals(), make("div.columns", {}, funnel(), scores()), rankings(), pairs()));
  drawPairs();
}

draw();
