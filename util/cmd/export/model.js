/* The page's numbers: stacks, the boxes that they merge into, and sums by function. No DOM. */
"use strict";
/* exported Box, readStacks, readVerdicts, sumFunctions, matchedPeriod, matcher, meanChange,
   change, formatAmount, formatShare, formatChange */

/**
 * What html.c writes. `stacks` repeats: the number of frames shared with the stack before, the
 * number that follow, those frames (indexes into `frames`), samples and period. An event's `period`
 * is what shares are of, which is more than its stacks hold if filters have dropped some.
 * @typedef {"user"|"kernel"|"inlined"|"unknown"|"off-cpu"|"cut"|"unsampled"} Kind
 * @typedef {{name: string, module: string, kind: Kind}} Frame
 * @typedef {{name: string, id: string, base: boolean, stacks: number[]}} Thread
 * @typedef {{name: string, period: number, time: boolean, exact: boolean, compared?: Comparison,
 *            threads: Thread[]}} Measure
 * @typedef {{title: string, notes: {note: string, hint?: string}[], frames: Frame[],
 *            events: Measure[]}} Data
 */

/**
 * Costs are sums over a side's runs. The last four say what changed by more than noise. Each has a
 * list for all threads, and then one for each of `names`, if there are several. `self` and `total`
 * list frames. The others list boxes, written as stacks are, but without samples and period.
 * @typedef {{heading: string, noise: string|null, runs: number, baseRuns: number, names: string[],
 *            self: number[][], total: number[][], boxes: number[][],
 *            invertedBoxes: number[][]}} Comparison
 */

/**
 * Whether a box changed by more than noise, and the same for its children, by frame.
 * @typedef {{changed: boolean, children: Map<number, Verdict>}} Verdict
 */

/**
 * Its frames are those of `pool` from `start`, outermost first.
 * @typedef {{pool: Uint32Array, start: number, length: number, samples: number, period: number,
 *            thread: Thread}} Stack
 */

class Cost {
	constructor() {
		this.samples = 0;
		this.period = 0;
	}

	/** @param {Stack} stack */
	add(stack) {
		this.samples += stack.samples;
		this.period += stack.period;
	}
}

/** What a box or a function costs: with its callees, without them, and in the base. */
class Costs {
	constructor() {
		this.total = new Cost();
		this.self = new Cost();
		this.baseTotal = new Cost();
		this.baseSelf = new Cost();
	}
}

/** @param {Thread} thread @returns {Stack[]} */
function readStacks(thread) {
	const words = thread.stacks, stacks = [];
	let size = 0;

	for (let at = 0; at < words.length; at += words[at + 1] + 4)
		size += words[at] + words[at + 1];
	const pool = new Uint32Array(size);

	for (let at = 0, previous = 0, end = 0; at < words.length;) {
		const shared = words[at++], length = shared + words[at++], start = end;

		pool.copyWithin(start, previous, previous + shared);
		for (end += shared; end < start + length; end++)
			pool[end] = words[at++];
		stacks.push({ pool, start, length, samples: words[at++], period: words[at++], thread });
		previous = start;
	}
	return stacks;
}

/** @param {number[]} words a list of boxes @returns {Verdict} that of the root */
function readVerdicts(words) {
	/** @type {Verdict[]} */
	const path = [{ changed: false, children: new Map() }];

	for (let at = 0; at < words.length;) {
		path.length = words[at++] + 1;
		for (let left = words[at++]; left; left--) {
			const frame = words[at++], siblings = path[path.length - 1].children;
			const verdict = siblings.get(frame) ?? { changed: false, children: new Map() };

			siblings.set(frame, verdict);
			path.push(verdict);
		}
		path[path.length - 1].changed = true;
	}
	return path[0];
}

/**
 * The stacks that begin alike, or end alike if inverted. Children are worked out when they are
 * first drawn, so the cost of a view follows what is wide enough to see.
 */
class Box extends Costs {
	/** @param {Box|null} parent @param {number} frame @param {boolean} inverted */
	constructor(parent, frame, inverted) {
		super();
		this.parent = parent;
		this.frame = frame;
		this.inverted = inverted;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {Verdict|undefined} */
		this.verdict = parent?.verdict?.children.get(frame);
		/** The period to its left. */
		this.offset = 0;
		/** @type {Stack[]} */
		this.stacks = [];
		/** @type {Box[]|null} */
		this.known = null;
	}

	/** @param {Stack} stack */
	add(stack) {
		const isSelf = this.depth === (this.inverted ? 1 : stack.length);

		this.stacks.push(stack);
		(stack.thread.base ? this.baseTotal : this.total).add(stack);
		if (isSelf)
			(stack.thread.base ? this.baseSelf : this.self).add(stack);
	}

	/**
	 * The widest first.
	 * @returns {Box[]}
	 */
	get children() {
		if (this.known)
			return this.known;
		/** @type {Map<number, Box>} */
		const byFrame = new Map();

		for (const stack of this.stacks) {
			if (stack.length <= this.depth)
				continue;
			const index = this.inverted ? stack.length - 1 - this.depth : this.depth;
			const frame = stack.pool[stack.start + index];
			let child = byFrame.get(frame);

			if (!child)
				byFrame.set(frame, child = new Box(this, frame, this.inverted));
			child.add(stack);
		}
		this.known = [...byFrame.values()].filter(child => child.total.period)
			.sort((a, b) => b.total.period - a.total.period || a.frame - b.frame);
		let offset = this.offset;

		for (const child of this.known) {
			child.offset = offset;
			offset += child.total.period;
		}
		return this.known;
	}
}

/**
 * A function counts once in a stack, however often it recurs.
 * @param {Stack[]} stacks @param {Frame[]} frames
 * @returns {{frame: number, costs: Costs}[]}
 */
function sumFunctions(stacks, frames) {
	const sums = frames.map((_, frame) => ({ frame, costs: new Costs() }));
	const lastSeenIn = new Int32Array(frames.length).fill(-1);

	stacks.forEach((stack, index) => {
		const end = stack.start + stack.length, base = stack.thread.base;

		for (let at = stack.start; at < end; at++) {
			const id = stack.pool[at], costs = sums[id].costs;

			if (lastSeenIn[id] !== index)
				(base ? costs.baseTotal : costs.total).add(stack);
			if (at === end - 1)
				(base ? costs.baseSelf : costs.self).add(stack);
			lastSeenIn[id] = index;
		}
	});
	return sums.filter(sum => lastSeenIn[sum.frame] >= 0);
}

/** @param {Stack[]} stacks @param {boolean[]} matches by frame */
function matchedPeriod(stacks, matches) {
	let period = 0;

	for (const stack of stacks) {
		const end = stack.start + stack.length;
		let at = stack.start;

		while (at < end && !matches[stack.pool[at]])
			at++;
		if (at < end && !stack.thread.base)
			period += stack.period;
	}
	return period;
}

/**
 * Names are full of brackets and stars, so a query is plain text unless it is /between slashes/.
 * Throws a SyntaxError for a bad expression.
 * @param {string} query @returns {(name: string) => boolean}
 */
function matcher(query) {
	if (/^\/.+\/$/.test(query)) {
		const pattern = new RegExp(query.slice(1, -1));

		return name => pattern.test(name);
	}
	return name => name.toLowerCase().includes(query.toLowerCase());
}

/** @param {Cost} now @param {Cost} base @param {Comparison} compared */
function meanChange(now, base, { runs, baseRuns }) {
	return now.period / runs - base.period / baseRuns;
}

/**
 * From -1 (gone) to 1 (new).
 * @param {Cost} now @param {Cost} base @param {Comparison} compared
 */
function change(now, base, compared) {
	return meanChange(now, base, compared) /
		Math.max(now.period / compared.runs, base.period / compared.baseRuns);
}

/** @param {number} period @param {boolean} isTime */
function formatAmount(period, isTime) {
	if (!isTime)
		return period.toLocaleString("en-US");
	const step = [1e3, 1e6, 1e9].filter(limit => period >= limit).length;

	return `${(period / 1000 ** step).toFixed(step ? 2 : 0)} ${["ns", "\u00b5s", "ms", "s"][step]}`;
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** @param {number} difference @param {boolean} isTime */
function formatChange(difference, isTime) {
	return (difference < 0 ? "\u2212" : "+") + formatAmount(Math.abs(difference), isTime);
}
