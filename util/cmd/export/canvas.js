/* Draws boxes, and finds the one under a point. The canvas is only as tall as what is in view. */
"use strict";
/* exported Graph, kindColour, changeColour, matchColour */

const ROW_PIXELS = 19;
const NARROWEST_PIXELS = 0.4;

/** Hue and saturation, then lightness on a light page and on a dark one. svg.c has the same. */
const KIND_COLOURS = {
	"user": [12, 88, 71, 62],
	"inlined": [12, 80, 85, 77],
	"kernel": [150, 42, 68, 56],
	"off-cpu": [196, 78, 74, 66],
	"unknown": [30, 12, 78, 62],
	"cut": [230, 40, 80, 70],
	"unsampled": [310, 22, 82, 68],
};

/** @param {string} text @returns {number} from 0 to 1 */
function scatter(text) {
	let hash = 2166136261;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 16777619);
	return (hash >>> 0) % 1000 / 1000;
}

/**
 * The name varies the hue, so that neighbours differ.
 * @param {Kind} kind @param {string} name @param {boolean} dark
 */
function kindColour(kind, name, dark) {
	const [hue, saturation, onLight, onDark] = KIND_COLOURS[kind];

	return `hsl(${hue + 32 * scatter(name)} ${saturation * (dark ? 0.85 : 1)}% ` +
		`${dark ? onDark : onLight}%)`;
}

/** @param {number} amount from -1 to 1 @param {boolean} dark */
function changeColour(amount, dark) {
	const strength = Math.abs(amount);

	if (!amount)
		return `hsl(220 6% ${dark ? 62 : 86}%)`;
	return `hsl(${amount > 0 ? 4 : 212} ${55 + 35 * strength}% ` +
		`${(dark ? 78 : 86) - 22 * strength}%)`;
}

/** @param {boolean} dark */
function matchColour(dark) {
	return `hsl(285 85% ${dark ? 74 : 76}%)`;
}

/** @typedef {{label: string, colour: string, faded: boolean, kind: Kind}} Look */
/** @typedef {{box: Box, x: number, width: number}} Placed */

class Graph {
	/**
	 * @param {HTMLElement} scroller @param {HTMLCanvasElement} canvas
	 * @param {(box: Box) => Look} lookOf
	 */
	constructor(scroller, canvas, lookOf) {
		this.scroller = scroller;
		this.canvas = canvas;
		this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		this.lookOf = lookOf;
		/** @type {Placed[][]} */
		this.rows = [];
		/** @type {Box|null} */
		this.selected = null;
		scroller.addEventListener("scroll", () => this.draw());
	}

	/**
	 * Gives `zoomed` and its ancestors the whole width.
	 * @param {Box} zoomed
	 */
	layOut(zoomed) {
		const width = this.scroller.clientWidth, scale = width / zoomed.total.period;
		const place = (/** @type {Box} */ box) =>
			({ box, x: (box.offset - zoomed.offset) * scale, width: box.total.period * scale });

		this.rows = [];
		for (let box = zoomed.parent; box; box = box.parent)
			this.rows[box.depth] = [{ box, x: 0, width }];
		for (let row = zoomed.total.period ? [zoomed] : []; row.length;) {
			this.rows.push(row.map(place));
			row = row.flatMap(box => box.children)
				.filter(box => box.total.period * scale >= NARROWEST_PIXELS);
		}
		const extent = /** @type {HTMLElement} */ (this.canvas.parentElement);

		extent.style.height = `${this.rows.length * ROW_PIXELS}px`;
		this.draw();
	}

	draw() {
		const { clientWidth: width, clientHeight: height, scrollTop } = this.scroller;
		const first = Math.floor(scrollTop / ROW_PIXELS);

		this.canvas.width = Math.round(width * devicePixelRatio);
		this.canvas.height = Math.round(height * devicePixelRatio);
		this.canvas.style.width = `${width}px`;
		this.canvas.style.height = `${height}px`;
		this.context.scale(devicePixelRatio, devicePixelRatio);
		this.context.textBaseline = "middle";
		for (const row of this.rows.slice(first, first + height / ROW_PIXELS + 2))
			for (const placed of row)
				this.drawBox(placed, placed.box.depth * ROW_PIXELS - Math.round(scrollTop));
	}

	/** @param {Placed} placed @param {number} y */
	drawBox({ box, x, width }, y) {
		const context = this.context, look = this.lookOf(box), height = ROW_PIXELS - 1;
		const painted = width > 3 ? Math.round(x + width) - Math.round(x) - 1 : width * 0.8;
		const left = width > 3 ? Math.round(x) : x;

		context.globalAlpha = look.faded ? 0.6 : 1;
		context.fillStyle = look.colour;
		context.fillRect(left, y, painted, height);
		context.globalAlpha = 1;
		if (box === this.selected) {
			context.strokeStyle = getComputedStyle(this.canvas).color;
			context.lineWidth = 2;
			context.strokeRect(left + 1, y + 1, Math.max(painted - 2, 1), height - 2);
		}
		if (width < 32)
			return;
		context.font = `${look.kind === "inlined" ? "italic " : ""}12px system-ui, sans-serif`;
		context.fillStyle = "#1c130c";
		context.fillText(this.fit(look.label, width - 10), left + 5, y + height / 2 + 1);
	}

	/** @param {string} text @param {number} width */
	fit(text, width) {
		let length = Math.min(text.length, Math.floor(width / 3)), shown = text;

		for (;;) {
			if (length < text.length)
				shown = `${text.slice(0, length)}\u2026`;
			const needed = this.context.measureText(shown).width;

			if (needed <= width || !length)
				return length ? shown : "";
			length = Math.min(length - 1, Math.ceil(length * width / needed));
		}
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const row = this.rows[Math.floor((event.offsetY + this.scroller.scrollTop) / ROW_PIXELS)];

		return row?.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width)?.box;
	}

	/**
	 * The drawn box that an arrow key leads to.
	 * @param {Box} box @param {string} key
	 */
	neighbour(box, key) {
		const row = this.rows[box.depth] ?? [], index = row.findIndex(placed => placed.box === box);

		if (key === "ArrowUp")
			return box.parent;
		if (key === "ArrowDown")
			return this.rows[box.depth + 1]?.find(placed => placed.box.parent === box)?.box;
		return row[index + (key === "ArrowLeft" ? -1 : 1)]?.box;
	}

	/**
	 * Scrolls until a box is in view, with `rowsBelow` more if they fit.
	 * @param {Box} box @param {number} rowsBelow
	 */
	reveal(box, rowsBelow) {
		const scroller = this.scroller, top = box.depth * ROW_PIXELS;
		const lowest = top + (1 + rowsBelow) * ROW_PIXELS - scroller.clientHeight;

		scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), top - ROW_PIXELS);
	}
}
