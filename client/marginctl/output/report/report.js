// Shows the results that the file holds: the scan, and the modes of the chosen one.
"use strict";

const readAll = name => [...document.querySelectorAll(`script.${name}`)]
	.map(script => JSON.parse(script.textContent));
const [about] = readAll("about"), results = readAll("result");
const chosen = {};
const marginOf = result => leastMargin(result.margin, result.verdict === "unstable");

// Against time for one shot, against beta for a scan that changes it, or else in the order given.
function scanTrace() {
	const solved = results.filter(result => result.modes.length);
	const distinct = x => solved.every(result => x(result) !== null) &&
		new Set(solved.map(x)).size === solved.length;
	const oneShot = new Set(solved.map(result => result.shot)).size === 1;
	const time = result => result.time_s, beta = result => result.equilibrium.beta_n;
	const steps = solved.slice(1).map((result, i) => Math.sign(beta(result) - beta(solved[i])));
	const [x, xLabel] = oneShot && distinct(time) ? [time, "time in the shot (s)"]
		: distinct(beta) && new Set(steps).size === 1 ? [beta, "normalised beta"]
			: [result => result.place, "file, in the order given"];
	const points = results.filter(result => x(result) !== null).map(result => ({
		result, x: x(result), verdict: result.verdict,
		margins: Object.fromEntries(result.modes.map(mode => [mode.n, mode.margin])),
	}));
	return {points: points.sort((a, b) => a.x - b.x), xLabel, onChoose: point => choose(point.result)};
}

function modeRow(mode) {
	const row = tableRow([describeMode(mode), badge(mode.verdict), signed(mode.margin, 4),
		fixed(mode.margin_error, 4), signed(mode.margin_no_wall, 4), fixed(mode.lambda, 4),
		fixed(mode.edge_psi_n, 4), fixed(mode.q_edge, 2), `${mode.blocks} \u00d7 ${mode.block_size}`,
	], () => choose(chosen.result, mode));
	row.classList.toggle("chosen", mode === chosen.mode);
	return row;
}

function showResult(result) {
	const plasma = result.equilibrium;
	showBanner(result.verdict, result.verdict.toUpperCase(), describeVerdict(result));
	byId("file").textContent = [result.file, describeLabel(result)].filter(Boolean).join(" \u00b7 ");
	showFigures(byId("figures"), [
		["least margin", marginOf(result)], ["normalised beta", fixed(plasma.beta_n, 2)],
		["current", fixed((plasma.ip_a ?? NaN) / 1e6, 2, " MA")], ["q0", fixed(plasma.q0, 2)],
		["q min", fixed(plasma.q_min, 2)], ["q95", fixed(plasma.q95, 2)], ["li", fixed(plasma.li, 2)],
		["force-balance error", fixed(plasma.force_balance_error, 4)],
	]);
	byId("modes").replaceChildren(...result.modes.map(modeRow));
	byId("assumed").replaceChildren(...plasma.assumed.map(line => element("li", `Assumed: ${line}`)));
}

function choose(result, mode = leastStable(result.modes)) {
	chosen.result?.row.classList.remove("chosen");
	Object.assign(chosen, {result, mode});
	result.row.classList.add("chosen");
	showResult(result);
	drawMode(mode?.shape);
	if (mode && !mode.shape && about.thinned) {
		byId("harmonics").firstChild.textContent =
			"Left out to keep this long scan small: make a report of this file alone";
	}
	if (results.length > 1) {
		drawMargins(byId("margins"),
			{...scan, chosen: scan.points.find(point => point.result === result)});
	}
}

const folder = results[0].file.replace(/[^/]*$/, "");
const shared = results.every(result => result.file.startsWith(folder)) ? folder.length : 0;
results.forEach((result, index) => {
	result.place = index + 1;
	result.row = tableRow([result.file.slice(shared), badge(result.verdict),
		marginOf(result), fixed(result.equilibrium.beta_n, 2),
		fixed(result.equilibrium.q95, 2)], () => choose(result));
	byId("files").append(result.row);
});
const scan = scanTrace();
byId("scan").hidden = results.length < 2;
byId("margins-note").textContent = Object.keys(SYMBOLS).map(outcome =>
	`${results.filter(result => result.verdict === outcome).length} ${outcome}`).join(", ");
byId("subtitle").textContent = `Ideal MHD, by marginctl ${about.release}: ` +
	Object.entries(about.settings).map(([name, value]) => `--${name} ${value}`).join(" ");
addEventListener("resize", () => choose(chosen.result, chosen.mode));
choose(["unstable", "unknown", "stable"].map(outcome =>
	results.find(result => result.verdict === outcome)).find(Boolean));
