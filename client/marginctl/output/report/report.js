// Shows what the file holds: a scan or the story of a shot, and the modes of the chosen result.
"use strict";

const readAll = name => [...document.querySelectorAll(`script.${name}`)]
	.map(script => JSON.parse(script.textContent));
const [about] = readAll("about"), results = readAll("result");
const chosen = {};
const marginOf = result => leastMargin(result.margin, result.verdict === "unstable");

// Against time for one shot, against beta for a scan that changes it, or else in the order given.
function chooseAxis() {
	const time = [result => result.time_s, "time in the shot (s)"];
	const order = [result => result.place, "in the order given"];
	if (about.story) {
		return about.timed ? time : order;
	}
	const solved = results.filter(result => result.modes.length);
	const distinct = x => solved.every(result => x(result) !== null) &&
		new Set(solved.map(x)).size === solved.length;
	const oneShot = new Set(solved.map(result => result.shot)).size === 1;
	const beta = result => result.equilibrium.beta_n;
	const steps = solved.slice(1).map((result, i) => Math.sign(beta(result) - beta(solved[i])));
	return oneShot && distinct(time[0]) ? time
		: distinct(beta) && new Set(steps).size === 1 ? [beta, "normalised beta"] : order;
}

function modeRow(mode) {
	return tableRow([describeMode(mode), badge(mode.verdict), signed(mode.margin, 4),
		fixed(mode.margin_error, 4), signed(mode.margin_no_wall, 4), fixed(mode.lambda, 4),
		fixed(mode.edge_psi_n, 4), fixed(mode.q_edge, 2), `${mode.blocks} \u00d7 ${mode.block_size}`,
	], () => choose(chosen.result, mode));
}

function show() {
	const {result, mode} = chosen;
	showBanner(result);
	setText("shot", [result.file, result.shot && `shot ${result.shot}`].filter(Boolean).join(" \u00b7 "));
	showFigures(result);
	showStory(about.story, moment => `#row=${moment.row_id}`, result.row_id);
	setChildren("modes", result.place, () => result.modes.map(modeRow));
	[...byId("modes").rows].forEach((row, i) => row.classList.toggle("chosen", result.modes[i] === mode));
	if (results.length > 1) {
		drawTimeline({
			points, xLabel, chosen: result.x, window: chosen.window, onChoose: choose,
			onZoom(window) {
				chosen.window = window ?? undefined;
				show();
			},
		});
	}
	drawMode(mode?.shape, "", (mode && (result.absent ?? about.absent)) ?? undefined);
}

function choose(result, mode = decidingMode(result)) {
	chosen.result?.row?.classList.remove("chosen");
	Object.assign(chosen, {result, mode});
	result.row?.classList.add("chosen");
	show();
}

// Files by name, less the folder that they share, and the slices of one file by time.
function listResults() {
	const folder = results[0].file.replace(/[^/]*$/, "");
	const shared = results.every(result => result.file.startsWith(folder)) ? folder.length : 0;
	const oneFile = results.every(result => result.file === results[0].file);
	showListHeading(oneFile ? "Slices" : "Files", ["", "verdict", "margin", "\u03b2N", "q95"]);
	for (const result of results) {
		const name = oneFile ? describeLabel(result) || result.place : result.file.slice(shared);
		result.row = tableRow([name, badge(result.verdict), marginOf(result),
			fixed(result.equilibrium.beta_n, 2), fixed(result.equilibrium.q95, 2)], () => choose(result));
		byId("list").append(result.row);
	}
}

function firstChoice() {
	const row_id = Number(new URLSearchParams(location.hash.slice(1)).get("row")) || about.story?.key.row_id;
	const withPlasma = results.filter(result => result.reason !== "no_plasma");
	return results.find(result => row_id && result.row_id === row_id) ??
		["unstable", "unknown", "stable"].map(outcome =>
			withPlasma.find(result => result.verdict === outcome)).find(Boolean) ?? results[0];
}

results.forEach((result, index) => result.place = index + 1);
const [xOf, xLabel] = chooseAxis();
results.forEach(result => result.x = xOf(result));
const points = results.filter(result => result.x !== null).sort((a, b) => a.x - b.x);

document.body.classList.toggle("single", results.length < 2 && !about.story);
byId("timeline-panel").hidden = results.length < 2;
byId("list-panel").hidden = results.length < 2 || Boolean(about.story);
byId("assumed-box").open = results.length < 2;
setText("timeline-title", "Margins and plasma");
if (about.story) {
	document.title = `Shot ${about.story.shot}`;
	setText("heading", document.title);
	setText("timeline-note", about.thinned ? "the worst of each few verdicts" : "");
} else {
	listResults();
	setText("timeline-note", ["stable", "unstable", "unknown"].map(outcome =>
		`${results.filter(result => result.verdict === outcome).length} ${outcome}`).join(", "));
}
setText("subtitle", `By marginctl ${about.release}: ` +
	Object.entries(about.settings).map(([name, value]) => `--${name} ${value}`).join(" "));
addEventListener("hashchange", () => choose(firstChoice()));
choose(firstChoice());
redrawOnResize(show);
