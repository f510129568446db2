// The level, the margins, beta_N, the current and q95, over one axis.
"use strict";

const DASHES = [null, [12, 5], [3, 4], [12, 4, 3, 4]];
const MARGIN_FLOOR = -0.5; // a wild value must not flatten the rest
const LEAST_RUN_PIXELS = 3;
const LEVEL_COLOURS = {ok: "--stable", warning: "--unknown", alarm: "--unstable", "no plasma": "--rule"};

// The library's touch gestures would keep a phone from scrolling past a chart.
const MOUSE_ONLY = {mousedown: Dygraph.defaultInteractionModel.mousedown, willDestroyContextMyself: true};

const megaamperes = point => Math.abs(point.equilibrium.ip_a ?? NaN) / 1e6;

function nearestPoint(points, x) {
	return points.reduce((best, point) => Math.abs(point.x - x) < Math.abs(best.x - x) ? point : best,
		points[0]);
}

// Each run of points with the same word, in pixels. What a verdict says holds until the next one.
function runsOf(points, wordOf, graph, area) {
	const runs = [];
	for (let start = 0, end = 1; start < points.length; start = end++) {
		const word = wordOf(points[start]);
		while (end < points.length && wordOf(points[end]) === word) {
			end++;
		}
		const to = graph.toDomXCoord((points[end] ?? points.at(-1)).x);
		const from = Math.min(graph.toDomXCoord(points[start].x), to - LEAST_RUN_PIXELS);
		const left = Math.max(from, area.x), width = Math.min(to, area.x + area.w) - left;
		if (word && width > 0) {
			runs.push({word, left, width});
		}
	}
	return runs.sort((a, b) => b.width - a.width); // so that the shortest are painted last
}

// The higher the level, the taller its bar, so that it shows without colour.
function paintLevels(context, area, graph, points, top, height) {
	const wordOf = point => point.reason === "no_plasma" ? "no plasma" : point.alarm;
	for (const {word, left, width} of runsOf(points, wordOf, graph, area)) {
		const share = {alarm: 1, warning: 0.75}[word] ?? 0.25;
		context.fillStyle = themed(LEVEL_COLOURS[word]);
		context.fillRect(left, top + (1 - share) * height / 2, width, share * height);
		if (share * height > rem() && width > context.measureText(word).width + 0.6 * rem()) {
			context.fillStyle = themed("--panel");
			context.fillText(word, left + 0.3 * rem(), top + height / 2);
		}
	}
}

// Shades what is not stable, and names it where there is room.
function paintOutcomes(context, area, graph, points) {
	const wordOf = point => point.verdict !== "stable" && point.reason !== "no_plasma" && point.verdict;
	for (const {word, left, width} of runsOf(points, wordOf, graph, area)) {
		context.fillStyle = themed(`--${word}`);
		context.globalAlpha = word === "unstable" ? 0.16 : 0.08;
		context.fillRect(left, area.y, width, area.h);
		context.globalAlpha = 1;
		if (width > context.measureText(word).width + 0.6 * rem()) {
			context.fillText(word, left + 0.3 * rem(), area.y + area.h - 0.7 * rem());
		}
	}
}

// In the library's terms null is no point at all, and NaN breaks the line.
function rowsOf(lines) {
	const sources = [...new Set(lines.map(line => line.points))];
	const cell = (line, point) => {
		const value = line.value(point) ?? NaN, error = line.error?.(point) || 0;
		return [value - error, value, value + error];
	};
	return sources.flatMap(points => points.map(point =>
		[point.x, ...lines.map(line => line.points === points ? cell(line, point) : null)]))
		.sort((a, b) => a[0] - b[0]);
}

// The library's own choice can leave a low chart with one tick, and so with no scale.
function twoTicksAtLeast(low, high, pixels) {
	for (let least = (high - low) * 1.8 * rem() / Math.max(pixels, 1); ; least /= 2) {
		const values = roundValues(low, high, least);
		if (values.length >= 2 || !(high > low)) {
			return values.map(v => ({v, label: tick(v)}));
		}
	}
}

function valueRange(rows, [from, to], {includes = [], floor = -Infinity, ceiling = Infinity}) {
	const values = rows.filter(([x]) => x >= from && x <= to)
		.flatMap(row => row.slice(1).map(cell => cell?.[1])).filter(Number.isFinite).concat(includes);
	const low = Math.max(values.reduce((a, b) => Math.min(a, b), values[0] ?? 0), floor);
	const high = Math.min(values.reduce((a, b) => Math.max(a, b), low), Math.max(ceiling, low));
	const room = 0.12 * (high - low) || 0.5;
	return [low - room, high + room];
}

// One outline for each unbroken stretch. The library fills each step apart, which is ten times slower.
function paintBand({drawingContext: context, plotArea: area, points, color}) {
	const y = share => area.y + area.h * Math.min(Math.max(share, 0), 1);
	const stretches = [[]];
	for (const point of points.filter(({yval}) => yval !== null)) {
		if (Number.isNaN(point.yval)) {
			stretches.push([]);
		} else {
			stretches.at(-1).push(point);
		}
	}
	context.save();
	Object.assign(context, {fillStyle: color, globalAlpha: 0.15});
	for (const stretch of stretches.filter(each => each.some(point => point.y_top !== point.y_bottom))) {
		context.beginPath();
		stretch.forEach(point => context.lineTo(point.canvasx, y(point.y_top)));
		stretch.reverse().forEach(point => context.lineTo(point.canvasx, y(point.y_bottom)));
		context.fill();
	}
	context.restore();
}

// plot: {lines: [{label, points, value(point), error(point), colour, dash, unlabelled}], yLabel,
//        range, last, paint(context, area, graph)}
function drawAgainstTime(id, trace, plot) {
	const {lines} = plot, rows = trace.points.length ? rowsOf(lines) : [];
	drawChart(byId(id), {
		rows, labels: ["x", ...lines.map(line => line.label)], empty: plot.empty ?? "",
		yLabel: plot.yLabel, xLabel: plot.last && trace.xLabel, yAxis: plot.yAxis ?? {ticker: twoTicksAtLeast},
		xAxis: {drawAxis: Boolean(plot.last), drawGrid: !plot.yAxis},
		options: {
			customBars: true, connectSeparatedPoints: true, plotter: [paintBand, Dygraph.Plotters.linePlotter],
			strokeWidth: 0.13 * rem(),
			dateWindow: trace.window, valueRange: valueRange(rows, trace.window, plot.range ?? {}),
			drawPoints: trace.points.length <= DOTTED_UP_TO, pointSize: 0.18 * rem(),
			colors: lines.map(line => line.colour), labelsSeparateLines: false,
			series: Object.fromEntries(lines.map(line => [line.label, {strokePattern: line.dash}])),
			interactionModel: MOUSE_ONLY, legend: plot.yAxis ? "never" : "onmouseover",
			clickCallback: (event, x) => trace.onChoose?.(nearestPoint(trace.points, x)),
			zoomCallback: (from, to) => trace.onZoom?.([from, to]),
		},
		paint(context, area, graph) {
			context.fillStyle = themed("--page");
			context.globalAlpha = plot.yAxis ? 0 : 0.45;
			context.fillRect(area.x, area.y, area.w, area.h);
			context.globalAlpha = 1;
			plot.paint?.(context, area, graph);
			const chosen = graph.toDomXCoord(trace.chosen ?? NaN);
			if (chosen >= area.x && chosen <= area.x + area.w) {
				context.fillStyle = themed("--ink");
				context.fillRect(chosen - 0.75, area.y, 1.5, area.h);
			}
			showEndLabels(graph, area, lines.flatMap((line, i) => {
				const last = rows.findLast(row => row[0] <= trace.window[1] && Number.isFinite(row[i + 1]?.[1]));
				return last && !line.unlabelled ?
					{text: line.label, colour: line.colour, y: graph.toDomYCoord(last[i + 1][1])} : [];
			}));
		},
	});
}

// The shot laid over, in grey.
function overlaid({overlay}, value, unlabelled = true) {
	return overlay ? [{...overlay, value, colour: themed("--faint"), dash: [2, 3], unlabelled}] : [];
}

function drawLevels(trace) {
	const {points, overlay} = trace;
	drawAgainstTime("levels", trace, {
		lines: [{label: "level", points, value: () => null, colour: themed("--ink")}],
		yAxis: {ticker: () => [{v: 0, label: "level"}], drawGrid: false},
		paint(context, area, graph) {
			const own = (overlay ? 0.65 : 0.85) * area.h;
			paintLevels(context, area, graph, points, area.y, own);
			context.globalAlpha = 0.6;
			paintLevels(context, area, graph, overlay?.points ?? [], area.y + own + 2, 0.25 * area.h);
		},
	});
}

function drawMargins(trace) {
	const {points} = trace;
	const ns = [...new Set(points.flatMap(point => point.modes.map(mode => mode.n)))].sort((a, b) => a - b);
	const lines = (ns.length ? ns : [1]).map((n, i) => {
		const own = point => point.modes.find(mode => mode.n === n);
		return {
			label: `n = ${n}`, points, value: point => own(point)?.margin,
			error: point => own(point)?.margin_error, colour: lineColour(i), dash: DASHES[i % DASHES.length],
		};
	});
	drawAgainstTime("margins", trace, {
		lines: [...lines, ...overlaid(trace, point => point.margin, false)], yLabel: "margin",
		range: {includes: [-0.2, 0.15], floor: MARGIN_FLOOR}, empty: trace.empty ?? "Nothing yet",
		paint(context, area, graph) {
			paintOutcomes(context, area, graph, points);
			if (trace.warningMargin) {
				paintLevel(context, area, graph.toDomYCoord(trace.warningMargin), themed("--faint"), [5, 5],
					{words: "warning"});
			}
			paintLevel(context, area, graph.toDomYCoord(0), themed("--ink"), [],
				{words: "stability limit", below: true});
		},
	});
}

function drawPlasma(trace) {
	const {points} = trace, colour = lineColour(0);
	const beta = point => point.equilibrium.beta_n, q95 = point => point.equilibrium.q95;
	const limit = {
		label: "limit", points, value: point => point.beta_n_limit,
		error: point => point.beta_n_limit_error, colour: lineColour(3), dash: DASHES[1],
	};
	drawAgainstTime("beta", trace, {
		lines: [{label: "\u03b2N", points, value: beta, colour, unlabelled: true}, limit, ...overlaid(trace, beta)],
		yLabel: "\u03b2<sub>N</sub>", range: {includes: [0]},
	});
	drawAgainstTime("current", trace, {
		lines: [{label: "Ip", points, value: megaamperes, colour, unlabelled: true}, ...overlaid(trace, megaamperes)],
		yLabel: "I<sub>p</sub> (MA)", range: {includes: [0]},
	});
	// At a low current q95 is huge, and of no interest.
	drawAgainstTime("q95", trace, {
		lines: [{label: "q95", points, value: q95, colour, unlabelled: true}, ...overlaid(trace, q95)],
		yLabel: "q<sub>95</sub>", range: {includes: [2], ceiling: 12}, last: true,
	});
}

// The slider and the buttons do for the keyboard what a click and a drag do on the charts.
function showControls(trace) {
	const [from, to] = trace.window, slider = byId("slider");
	const shown = trace.points.filter(({x}) => x >= from && x <= to);
	const chosen = nearestPoint(shown, trace.chosen);
	slider.disabled = shown.length < 2;
	slider.max = Math.max(shown.length - 1, 0);
	slider.value = shown.indexOf(chosen);
	slider.ariaValueText = chosen ? `${tick(chosen.x)}, ${chosen.alarm ?? chosen.verdict}` : "";
	slider.oninput = () => trace.onChoose(shown[slider.value]);
	const reach = (to - from) / 8, middle = Math.min(Math.max(chosen?.x, from + reach), to - reach);
	byId("zoom-in").onclick = () => shown.length > 4 && trace.onZoom([middle - reach, middle + reach]);
	byId("zoom-out").onclick = () => trace.onZoom(null);
}

// trace: {points, xLabel, window, chosen, overlay: {label, points}, warningMargin, empty,
//         onChoose(point), onZoom(window or null)}. A point is a verdict with an x.
function drawTimeline(trace) {
	const ends = [trace.points, trace.overlay?.points ?? []]
		.flatMap(points => points.length ? [points[0].x, points.at(-1).x] : []);
	const first = Math.min(...ends), last = Math.max(...ends), room = first === last ? 0.5 : 0;
	trace = {...trace, window: trace.window ?? [first - room, last + room]};
	byId("levels-frame").hidden = !trace.points.some(point => point.alarm);
	drawLevels(trace);
	drawMargins(trace);
	drawPlasma(trace);
	showControls(trace);
}
