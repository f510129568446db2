// The line charts. Lines are told apart by their labels and dashes as well as by colour.
"use strict";

const LINE_COLOURS = 6;
const DOTTED_UP_TO = 30; // points

const themed = name => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
const lineColour = index => themed(`--line-${index % LINE_COLOURS}`);
const tick = value => String(+value.toPrecision(6)).replace("-", "\u2212");

// The multiples of a round step, of at least that size, within a range.
function roundValues(low, high, least) {
	const decade = 10 ** Math.floor(Math.log10(least));
	const step = decade * [1, 2, 5, 10].find(factor => factor * decade >= least);
	const first = Math.ceil(low / step);
	return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

// The library lifts the lowest label off its line, which misleads on a low chart.
function centreTickLabels(graph) {
	for (const label of graph.graphDiv.querySelectorAll(".dygraph-axis-label-y:not(.dygraph-axis-label-y2)")) {
		const value = Number(label.textContent.replace("\u2212", "-"));
		if (Number.isFinite(value)) {
			Object.assign(label.parentNode.style,
				{top: `${graph.toDomYCoord(value)}px`, bottom: "", translate: "0 -50%"});
		}
	}
}

// plot: {rows, labels, options, empty, xLabel, yLabel, y2Label, xAxis, yAxis, y2Axis,
//        paint(context, area, graph)}
function drawChart(container, plot) {
	if (plot.rows.length === 0) {
		container.graph?.destroy();
		container.graph = null;
		container.replaceChildren(element("p", plot.empty ?? "Nothing yet", "empty"));
		return;
	}
	const size = rem();
	const axis = (width, spacing) => ({
		axisLabelWidth: width * size, pixelsPerLabel: spacing * size, axisLabelFormatter: tick,
		valueFormatter: tick,
	});
	const options = {
		labels: plot.labels, xlabel: plot.xLabel, ylabel: plot.yLabel, y2label: plot.y2Label,
		axisLabelFontSize: 0.9 * size, xLabelHeight: 1.3 * size, yLabelWidth: 1.2 * size,
		axisLineColor: themed("--rule"), gridLineColor: themed("--rule"), gridLineWidth: 0.6,
		strokeWidth: 0.16 * size, xRangePad: 0.3 * size, rightGap: 4.6 * size, interactionModel: {},
		legend: "onmouseover", labelsSeparateLines: true,
		axes: {x: axis(4, 3.6), y: axis(3.4, 1.5), y2: axis(2.4, 3)},
		drawCallback: centreTickLabels,
		underlayCallback: (context, area, graph) => {
			context.save();
			context.font = `600 ${0.95 * size}px ${themed("--font")}`;
			context.textBaseline = "middle";
			plot.paint(context, area, graph);
			context.restore();
		},
	};
	Object.assign(options.axes.x, plot.xAxis);
	Object.assign(options.axes.y, plot.yAxis);
	Object.assign(options.axes.y2, plot.y2Axis);
	Object.assign(options, plot.options);
	const shape = [plot.labels, plot.xLabel, size, container.clientWidth, container.clientHeight].join();
	if (container.graph && container.shape === shape) {
		container.graph.updateOptions({...options, file: plot.rows});
	} else {
		container.graph?.destroy();
		container.graph = new Dygraph(container, plot.rows, options);
		container.shape = shape;
	}
}

function paintLevel(context, area, y, colour, dash, text) {
	context.strokeStyle = context.fillStyle = colour;
	context.lineWidth = 1;
	context.setLineDash(dash);
	context.beginPath();
	context.moveTo(area.x, y);
	context.lineTo(area.x + area.w, y);
	context.stroke();
	context.setLineDash([]);
	context.fillText(text.words, area.x + 0.6 * rem(), y + (text.below ? 0.8 : -0.7) * rem());
}

// Moves labels ({y, text, colour}) apart until none overlaps, and writes them right of the area,
// which the canvas cannot reach.
function showEndLabels(graph, area, labels) {
	graph.graphDiv.querySelectorAll(".end-label").forEach(label => label.remove());
	const height = 1.15 * rem();
	labels.sort((a, b) => b.y - a.y);
	let lowest = area.y + area.h - height / 2;
	for (const label of labels) {
		label.y = Math.min(Math.max(label.y, area.y + height / 2), lowest);
		lowest = label.y - height;
		const node = graph.graphDiv.appendChild(element("span", label.text, "end-label"));
		Object.assign(node.style, {color: label.colour, top: `${label.y}px`,
			left: `${area.x + area.w}px`});
	}
}

// trace: as for drawTimeline.
function drawLatency(container, trace, deadline_ms) {
	const rows = trace.points.map(point => [point.x, point.latency_ms > 0 ? point.latency_ms : NaN]);
	const values = rows.map(row => row[1]).filter(Number.isFinite);
	const low = Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b), deadline_ms / 10)));
	const top = Math.log10(values.reduce((a, b) => Math.max(a, b), deadline_ms));
	const high = 10 ** (top + 0.3 * (top - low)), step = Math.ceil((top - low) / 3);
	const decades = Array.from({length: (top - low) / step + 1}, (_, i) => 10 ** (low + step * i));
	drawChart(container, {
		rows, labels: ["x", "ms"], yLabel: "ms",
		yAxis: {ticker: () => decades.map(v => ({v, label: tick(v)}))},
		options: {
			logscale: true, valueRange: [0.7 * 10 ** low, high], dateWindow: trace.window,
			colors: [lineColour(0)], strokeWidth: 0.11 * rem(), drawPoints: rows.length <= DOTTED_UP_TO,
			pointSize: 0.2 * rem(),
		},
		paint(context, area, graph) {
			paintLevel(context, area, graph.toDomYCoord(deadline_ms), themed("--ink"), [],
				{words: `deadline, ${tick(deadline_ms)} ms`});
		},
	});
}

// The size of the strongest harmonics against psi_N, each labelled at its peak, and q.
function drawHarmonics(container, shape) {
	if (!shape) {
		drawChart(container, {rows: [], empty: ""});
		return;
	}
	const harmonics = shape.m.map((m, h) => {
		const size = shape.y_real[h].map((real, i) => Math.hypot(real, shape.y_imaginary[h][i]));
		const peak = Math.max(...size);
		return {m, size, peak, at: shape.psi_n[size.indexOf(peak)]};
	}).filter(({peak}) => peak > 0.03).sort((a, b) => b.peak - a.peak).slice(0, 8)
		.sort((a, b) => a.m - b.m);
	const headroom = 1.6 * rem() / Math.max(container.clientHeight - 4 * rem(), rem()); // for a label
	const colour = m => lineColour(Math.abs(m));
	drawChart(container, {
		rows: shape.psi_n.map((psi, i) => [psi, ...harmonics.map(({size}) => size[i]), shape.q[i]]),
		labels: ["x", ...harmonics.map(({m}) => `m = ${m}`), "q"],
		xLabel: "normalised flux \u03c8<sub>N</sub>", yLabel: "normal field", y2Label: "q (dashed)",
		yAxis: {valueRange: [0, 1 + headroom]},
		y2Axis: {valueRange: [0, 1.1 * Math.max(...shape.q)], independentTicks: true, drawGrid: false},
		options: {
			dateWindow: [0, 1.04], rightGap: 0, xRangePad: 0, strokeWidth: 0.13 * rem(),
			colors: [...harmonics.map(({m}) => colour(m)), themed("--ink")],
			series: {q: {axis: "y2", strokePattern: [7, 5]}},
		},
		paint(context, area, graph) {
			context.textAlign = "center";
			const placed = [];
			for (const {m, peak, at} of [...harmonics].sort((a, b) => b.peak - a.peak)) {
				const x = graph.toDomXCoord(Math.max(at, 0.015));
				const y = graph.toDomYCoord(peak) - 0.7 * rem();
				if (placed.every(other => Math.hypot(other.x - x, other.y - y) > 1.3 * rem())) {
					context.fillStyle = colour(m);
					context.fillText(placed.length || at < 0.07 || at > 0.95 ? m : `m = ${m}`, x, y);
					placed.push({x, y});
				}
			}
		},
	});
}

// A panel also changes size when the text of its neighbour does.
function redrawOnResize(redraw) {
	let request;
	const observer = new ResizeObserver(() => {
		cancelAnimationFrame(request);
		request = requestAnimationFrame(redraw);
	});
	observer.observe(byId("margins-frame"));
	observer.observe(byId("section-panel"));
}
