/* Joins the controls, the graph and the table. Names reach the page only as text nodes. */
"use strict";
/* global Box, Graph, readStacks, readVerdicts, sumFunctions, matchedPeriod, matcher, meanChange,
   change, formatAmount, formatShare, formatChange, kindColour, changeColour, matchColour */

const MOST_ROWS = 200;
/** @type {Record<Kind, string>} */
const KIND_LABELS = {
	"user": "user", "inlined": "inlined", "kernel": "kernel", "off-cpu": "off CPU",
	"unknown": "no symbol", "cut": "cut stack", "unsampled": "unsampled",
};

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {...(string|Node)} content */
function element(tag, className, ...content) {
	const made = document.createElement(tag);

	made.className = className;
	made.append(...content);
	return made;
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const eventMenu = /** @type {HTMLSelectElement} */ (byId("event"));
const threadMenu = /** @type {HTMLSelectElement} */ (byId("thread"));
const searchField = /** @type {HTMLInputElement} */ (byId("search"));
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const graph = new Graph(byId("scroller"), canvas, lookOf);

const view = {
	event: data.events[0],
	/**
	 * All those of the event.
	 * @type {Stack[]}
	 */
	stacks: [],
	/**
	 * One for each entry of the thread menu.
	 * @type {((thread: Thread) => boolean)[]}
	 */
	filters: [],
	/** The period that shares are of. */
	whole: 0,
	inverted: false,
	dark: false,
	root: new Box(null, -1, false),
	zoomed: new Box(null, -1, false),
	/**
	 * The zooms that Back and Forward lead to.
	 * @type {Box[]}
	 */
	visited: [],
	/**
	 * By frame, while there is a search.
	 * @type {boolean[]|null}
	 */
	matches: null,
	/** @type {Sum[]} */
	functions: [],
	/** The frames whose cost changed by more than noise. */
	changed: { self: new Set(), total: new Set() },
	sortedBy: "Self",
	reversed: false,
};

/** @param {Box} box @returns {Look} */
function lookOf(box) {
	const { name, kind } = data.frames[box.frame] ?? { name: "all", kind: "unknown" };
	const matched = view.matches?.[box.frame], compared = view.event.compared;
	let colour = kindColour(kind, name, view.dark);

	if (matched)
		colour = matchColour(view.dark);
	else if (compared)
		colour = changeColour(
			box.verdict?.changed ? change(box.total, box.baseTotal, compared) : 0, view.dark);
	return { label: name, colour, kind, faded: !matched && box.depth < view.zoomed.depth };
}

/** @param {Cost} cost */
function describe(cost) {
	const runs = view.event.compared?.runs ?? 1;
	const parts = [formatShare(cost.period, view.whole),
		formatAmount(cost.period / runs, view.event.time)];

	if (!view.event.exact)
		parts.push(`${formatAmount(cost.samples, false)} sample${cost.samples === 1 ? "" : "s"}` +
			(runs > 1 ? ` in ${runs} runs` : ""));
	return parts.join(" \u00b7 ");
}

/** @param {Box} box @param {Comparison} compared */
function describeChange({ total, baseTotal, verdict }, compared) {
	return `${formatChange(meanChange(total, baseTotal, compared), view.event.time)} from ` +
		formatAmount(baseTotal.period / compared.baseRuns, view.event.time) +
		(compared.noise && !verdict?.changed ? `, within ${compared.noise}` : "");
}

/** @param {MouseEvent} event */
function showTooltip(event) {
	const box = graph.boxAt(event), tooltip = byId("tooltip");

	tooltip.hidden = !box;
	canvas.style.cursor = box ? "pointer" : "";
	if (!box)
		return;
	const frame = data.frames[box.frame];
	const origin = frame ? frame.module + (frame.kind === "inlined" ? ", inlined" : "") : "";
	const lines = [lookOf(box).label, origin, `Total ${describe(box.total)}`];

	if (box.self.period && !box.inverted)
		lines.push(`Self ${describe(box.self)}`);
	if (view.event.compared)
		lines.push(`Change ${describeChange(box, view.event.compared)}`);
	tooltip.replaceChildren(...lines.map(line => element("div", "", line)));
	const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
	const top = Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 8);

	tooltip.style.left = `${left}px`;
	tooltip.style.top = `${top}px`;
}

/** @param {Box} box */
function showFocus(box) {
	byId("focus").textContent = `${lookOf(box).label}: ${describe(box.total)}` +
		(view.event.compared ? ` \u00b7 ${describeChange(box, view.event.compared)}` : "");
}

function showLegend() {
	const kinds = new Set(data.frames.map(frame => frame.kind));
	const compared = view.event.compared;
	const entries = compared ? [
		[changeColour(0.8, view.dark), "costs more than in the base"],
		[changeColour(-0.8, view.dark), "costs less"],
		[changeColour(0, view.dark), compared.noise ? `within ${compared.noise}` : "the same"],
		["", "What is gone is only in the table."],
	] : /** @type {Kind[]} */ (Object.keys(KIND_LABELS)).filter(kind => kinds.has(kind))
		.map(kind => [kindColour(kind, "", view.dark), KIND_LABELS[kind]]);

	byId("legend").replaceChildren(...entries.map(([colour, label]) => {
		const swatch = element("i", "");

		swatch.style.background = colour;
		return element("span", "", colour ? swatch : "", label);
	}));
}

/**
 * @typedef {{frame: number, costs: Costs}} Sum
 * @typedef {{title: string, style: string, key: (sum: Sum) => number|string,
 *            cell: (sum: Sum) => HTMLElement}} Column
 */

/** @param {string} title @param {"self"|"total"} part @returns {Column[]} */
function costColumns(title, part) {
	const base = part === "self" ? "baseSelf" : "baseTotal", { compared, time } = view.event;
	/** @type {Column} */
	const share = { title, style: "number", key: sum => -sum.costs[part].period, cell: sum => {
		const text = formatShare(sum.costs[part].period, view.whole);
		const cell = element("td", "number share", text);

		cell.style.setProperty("--share", text);
		cell.title = describe(sum.costs[part]);
		return cell;
	} };

	return !compared ? [share] : [share, {
		title: `${title} change`, style: "number",
		key: ({ costs }) => -Math.abs(meanChange(costs[part], costs[base], compared)),
		cell: ({ frame, costs }) => {
			const difference = meanChange(costs[part], costs[base], compared);
			const sign = view.changed[part].has(frame) ? Math.sign(difference) : 0;
			const text = formatChange(difference, time);

			return element("td", `number ${["less", "", "more"][sign + 1]}`,
				sign || !compared.noise ? text : `~ ${text}`);
		},
	}];
}

/** @param {string} title @param {"name"|"module"} field @returns {Column} */
function textColumn(title, field) {
	const key = (/** @type {Sum} */ { frame }) => data.frames[frame][field] +
		(field === "name" && data.frames[frame].kind === "inlined" ? " (inlined)" : "");

	return { title, style: field, key,
		cell: sum => Object.assign(element("td", field, key(sum)), { title: key(sum) }) };
}

/** @param {Column} column @param {boolean} sorted */
function columnHeading(column, sorted) {
	const button = element("button", "", column.title), cell = element("th", column.style, button);

	if (sorted)
		cell.ariaSort = (column.style === "number") === view.reversed ? "ascending" : "descending";
	button.onclick = () => {
		view.reversed = sorted && !view.reversed;
		view.sortedBy = column.title;
		showTable();
		/** @type {HTMLElement} */ (document.querySelector("[aria-sort] button")).focus();
	};
	return cell;
}

/** @param {Sum} sum @param {Column[]} columns */
function functionRow(sum, columns) {
	const row = element("tr", "", ...columns.map(column => column.cell(sum)));
	const query = `/^${data.frames[sum.frame].name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;

	row.tabIndex = 0;
	row.onclick = () => search(searchField.value === query ? "" : query);
	row.onkeydown = event => event.key !== "Enter" || row.click();
	return row;
}

function showTable() {
	const columns = [...costColumns("Self", "self"), ...costColumns("Total", "total"),
		textColumn("Function", "name"), textColumn("Module", "module")];
	const sorted = columns.find(column => column.title === view.sortedBy) ?? columns[0];
	const sums = view.functions.filter(sum => view.matches?.[sum.frame] ?? true)
		.map(sum => ({ sum, key: sorted.key(sum) }))
		.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (view.reversed ? -1 : 1));
	const hidden = sums.length - MOST_ROWS;

	byId("columns").replaceChildren(...columns.map(each => columnHeading(each, each === sorted)));
	byId("rows").replaceChildren(
		...sums.slice(0, MOST_ROWS).map(({ sum }) => functionRow(sum, columns)));
	byId("more").textContent = hidden > 0 ? `${hidden} more: search to find them.` : "";
}

/** @param {string} query */
function search(query) {
	let outcome = "";

	searchField.value = query;
	view.matches = null;
	try {
		const test = matcher(query);

		if (query)
			view.matches = data.frames.map(frame => test(frame.name));
	} catch (error) {
		outcome = /** @type {SyntaxError} */ (error).message;
	}
	if (view.matches) {
		const period = matchedPeriod(view.root.stacks, view.matches);

		outcome = period ? `${formatShare(period, view.whole)} matched` : "No match";
	}
	byId("matched").textContent = outcome;
	graph.draw();
	showTable();
}

/** @param {Box} box */
function showZoomed(box) {
	view.zoomed = box;
	graph.selected = graph.selected && box;
	byId("reset").hidden = box === view.root;
	byId("tooltip").hidden = true;
	showFocus(box);
	graph.layOut(box);
	graph.reveal(box, graph.rows.length - box.depth);
}

/** @param {Box|null|undefined} box */
function zoom(box) {
	if (!box || box === view.zoomed)
		return;
	history.pushState(view.visited.push(box) - 1, "");
	showZoomed(box);
}

/** @param {Comparison} compared @param {(thread: Thread) => boolean} filter */
function chooseVerdicts(compared, filter) {
	const name = view.event.threads.find(filter)?.name ?? "";
	const isOneName = threadMenu.selectedIndex > 0 && compared.names.length > 1;
	const list = isOneName ? compared.names.indexOf(name) + 1 : 0;

	view.root.verdict = readVerdicts(compared[view.inverted ? "invertedBoxes" : "boxes"][list]);
	view.changed = { self: new Set(compared.self[list]), total: new Set(compared.total[list]) };
}

function showThreads() {
	const filter = view.filters[threadMenu.selectedIndex];

	view.root = new Box(null, -1, view.inverted);
	if (view.event.compared)
		chooseVerdicts(view.event.compared, filter);
	for (const stack of view.stacks)
		if (filter(stack.thread))
			view.root.add(stack);
	const kept = view.stacks.reduce(
		(sum, { thread, period }) => thread.base ? sum : sum + period, 0);

	// Under filters, a note promises shares of the whole, and that holds for any threads.
	view.whole = kept < view.event.period ? view.event.period : view.root.total.period;
	view.visited.fill(view.root);
	view.functions = sumFunctions(view.root.stacks, data.frames);
	showZoomed(view.root);
	search(searchField.value);
}

/** Threads of two runs pair only by name, so a comparison offers no single ones. */
function fillThreadMenu() {
	/** @type {Map<Thread, number>} */
	const periods = new Map();
	/** @type {Map<string, Thread[]>} */
	const byName = new Map();
	const periodOf = (/** @type {Thread[]} */ threads) =>
		threads.reduce((sum, thread) => sum + (periods.get(thread) ?? 0), 0);

	for (const { thread, period } of view.stacks)
		if (!thread.base)
			periods.set(thread, (periods.get(thread) ?? 0) + period);
	const all = [...periods.keys()].sort((a, b) => periodOf([b]) - periodOf([a]));
	const whole = view.event.period;
	/** @type {(label: string, threads: Thread[], filter: (thread: Thread) => boolean) => void} */
	const offer = (label, threads, filter) => {
		threadMenu.add(new Option(`${label} \u00b7 ${formatShare(periodOf(threads), whole)}`));
		view.filters.push(filter);
	};

	threadMenu.replaceChildren(new Option("All threads"));
	threadMenu.hidden = all.length < 2;
	view.filters = [() => true];
	for (const thread of all)
		if (!byName.get(thread.name)?.push(thread))
			byName.set(thread.name, [thread]);
	for (const [name, threads] of byName)
		if (view.event.compared || (threads.length > 1 && byName.size > 1))
			offer(`Every ${name}`, threads, thread => thread.name === name);
	for (const one of view.event.compared ? [] : all)
		offer(`${one.name} ${one.id}`, [one], thread => thread === one);
}

function showEvent() {
	view.event = data.events[eventMenu.selectedIndex];
	view.stacks = view.event.threads.flatMap(readStacks);
	byId("summary").textContent = view.event.name +
		(view.event.compared ? ` \u00b7 ${view.event.compared.heading}` : "");
	document.querySelector("main")?.classList.toggle("compared", Boolean(view.event.compared));
	fillThreadMenu();
	showLegend();
	showThreads();
}

function invert() {
	view.inverted = !view.inverted;
	byId("invert").ariaPressed = String(view.inverted);
	showThreads();
}

/** @param {boolean} dark */
function setTheme(dark) {
	view.dark = document.documentElement.classList.toggle("dark", dark);
	showLegend();
	graph.draw();
}

/** @param {Box} box */
function select(box) {
	graph.selected = box;
	graph.reveal(box, 1);
	graph.draw();
	showFocus(box);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
	if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement)
		return;
	const onGraph = event.target === graph.scroller || event.target === document.body;

	if (event.target === searchField) {
		if (event.key === "Enter" || event.key === "Escape")
			graph.scroller.focus();
		if (event.key !== "Escape")
			return;
		search("");
	} else if (event.key === "Escape") {
		if (view.zoomed === view.root)
			search("");
		zoom(view.root);
	} else if (event.key === "/") {
		searchField.focus();
		searchField.select();
	} else if (event.key === "i") {
		invert();
	} else if (event.key === "Enter" && onGraph) {
		zoom(graph.selected);
	} else if (event.key.startsWith("Arrow") && onGraph) {
		const from = graph.selected ?? view.zoomed;

		select(graph.neighbour(from, event.key) ?? from);
	} else {
		return;
	}
	event.preventDefault();
}

function start() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	byId("title").textContent = data.title;
	document.title = `${data.title} \u2013 pmt`;
	byId("notes").append(...data.notes.map(({ note, hint }) =>
		element("li", "", element("b", "", "Note: "), note, element("span", "", hint ?? ""))));
	eventMenu.append(...data.events.map(event => new Option(event.name)));
	eventMenu.hidden = data.events.length < 2;
	setTheme(prefersDark.matches);
	showEvent();

	eventMenu.onchange = showEvent;
	threadMenu.onchange = showThreads;
	searchField.oninput = () => search(searchField.value);
	byId("invert").onclick = invert;
	byId("reset").onclick = () => zoom(view.root);
	byId("theme").onclick = () => setTheme(!view.dark);
	prefersDark.onchange = () => setTheme(prefersDark.matches);
	canvas.onclick = event => zoom(graph.boxAt(event));
	canvas.onmousemove = showTooltip;
	canvas.onmouseleave = () => { byId("tooltip").hidden = true; };
	document.onkeydown = onKey;
	window.onpopstate = event => showZoomed(view.visited[event.state] ?? view.root);
	new ResizeObserver(() => graph.layOut(view.zoomed)).observe(graph.scroller);
}

start();
