// A verdict in words and figures. Text reaches the document only through textContent.
"use strict";

const SYMBOLS = {stable: "\u2713", unstable: "\u2715", unknown: "?"};
const REASONS = {
	late: "Not solved by the deadline",
	marginal: "Too close to the limit to tell",
	unresolved: "The mode could not be resolved",
	bad_input: "The input was refused",
	no_plasma: "No plasma",
};

const byId = id => document.getElementById(id);

function element(tag, text = "", className = "") {
	return Object.assign(document.createElement(tag), {textContent: text, className});
}

function fixed(value, digits, unit = "") {
	return Number.isFinite(value) ? value.toFixed(digits).replace("-", "\u2212") + unit : "\u2013";
}

function signed(value, digits, unit = "") {
	return (value > 0 ? "+" : "") + fixed(value, digits, unit);
}

function leastStable(modes) {
	const rank = mode => mode.margin ?? (mode.verdict === "unstable" ? -1e300 : 1e300);
	return [...modes].sort((a, b) => rank(a) - rank(b))[0];
}

// An internal instability has no margin, and the other modes' must not stand in for it.
function leastMargin(margin, unstable) {
	return unstable && !(margin < 0) ? "internal" : signed(margin, 3);
}

function describeMode(mode) {
	const parts = [`n\u00a0=\u00a0${mode.n}` + (mode.kind ? ` ${mode.kind}` : "")];
	if (mode.peak_psi_n !== null) {
		parts.push(`mostly m\u00a0=\u00a0${mode.dominant_m} at \u03c8\u2099\u00a0${fixed(mode.peak_psi_n, 2)}`);
	}
	if (mode.drive_pressure !== null) {
		parts.push(`driven by ${mode.drive_pressure > 0.5 ? "pressure" : "current"}`);
	}
	return parts.join(", ");
}

function describeVerdict(verdict) {
	const mode = leastStable(verdict.modes);
	const lead = verdict.verdict === "unknown" || !mode ? REASONS[verdict.reason]
		: (verdict.verdict === "stable" ? "Closest: " : "") + describeMode(mode);
	return [lead, verdict.detail].filter(Boolean).join(": ");
}

function describeLabel({shot, time_s}) {
	return [shot && `shot ${shot}`, time_s !== null && fixed(time_s, 3, " s")]
		.filter(Boolean).join(", ");
}

// Each state has its own word, symbol and fill, so none depends on colour.
function showBanner(state, word, sentence) {
	byId("banner").dataset.state = state;
	byId("symbol").textContent = SYMBOLS[state] ?? "\u2205";
	byId("verdict").textContent = word;
	byId("sentence").textContent = byId("sentence").title = sentence;
}

// figures: [label, value] pairs.
function showFigures(container, figures) {
	container.replaceChildren(...figures.map(([label, value]) => {
		const figure = element("div");
		figure.append(element("dt", label), element("dd", value));
		return figure;
	}));
}

// A cell is a text or a node.
function tableRow(cells, onChoose) {
	const row = element("tr");
	for (const content of cells) {
		row.insertCell().append(content);
	}
	if (onChoose) {
		row.tabIndex = 0;
		row.onclick = onChoose;
		row.onkeydown = event => event.key === "Enter" && onChoose();
	}
	return row;
}

function badge(outcome) {
	return element("span", `${SYMBOLS[outcome]} ${outcome}`, `badge ${outcome}`);
}
