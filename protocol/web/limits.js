// How near a verdict is to each limit. `nearness` is 0 far from it, 1 at it, and more beyond.
// `beyond` names a milder look for a limit that a plasma can live past.
"use strict";

const BAR_LIMIT_PERCENT = 80; // where the style sheet puts the tick
const CHECK_STATES = {off: "switched off", late: "no time left", failed: "failed", inapplicable: "does not apply"};

const rate = per_s => `${fixed(per_s, per_s < 10 ? 1 : 0)}\u00a0/s`;

function whyAbsent(verdict, check) {
	const status = verdict.checks?.[check];
	return {absent: status?.why ?? CHECK_STATES[status?.state] ?? "not checked"};
}

// In a stream a slow check may be of an earlier snapshot.
function ageOf(verdict, check) {
	const time_s = verdict.checks?.[check]?.time_s ?? null;
	return time_s !== null && Math.abs(time_s - verdict.time_s) >= 5e-4 ? ` (at ${fixed(time_s, 3, "\u00a0s")})` : "";
}

function kinkLimit(verdict) {
	if (verdict.margin === null) {
		return verdict.verdict === "unstable" ? {nearness: Infinity, text: "unstable inside the plasma"}
			: {absent: "no margin"};
	}
	const margin = withError(signed(verdict.margin, 2), verdict.margin_error, 2);
	return {nearness: 1 - verdict.margin, text: `margin ${margin}, n = ${decidingMode(verdict)?.n}`};
}

function betaLimit({equilibrium: {beta_n}, beta_n_limit, beta_n_limit_error}) {
	return !beta_n_limit || beta_n === null ? {absent: "not known"} : {
		nearness: beta_n / beta_n_limit,
		text: `${fixed(beta_n, 2)} of ${withError(fixed(beta_n_limit, 2), beta_n_limit_error, 2)}`,
	};
}

function verticalLimit(verdict) {
	if (!verdict.vertical) {
		return whyAbsent(verdict, "vertical");
	}
	const {margin, growth_rate_per_s} = verdict.vertical;
	if (margin === null) {
		return {nearness: 0, text: "stable by itself"};
	}
	const growth = growth_rate_per_s === null ? "past the ideal limit" : `grows at ${rate(growth_rate_per_s)}`;
	return {nearness: 1 / Math.max(1 + margin, 0), text: `margin ${signed(margin, 2)}, ${growth}`};
}

// The limit is where a mode first needs the wall.
function wallModeLimit(verdict) {
	const modes = verdict.modes.filter(mode => mode.margin_no_wall !== null)
		.sort((a, b) => a.margin_no_wall - b.margin_no_wall);
	if (!modes.length) {
		return whyAbsent(verdict, "wall_mode");
	}
	const [{n, margin_no_wall, wall_growth_rate_per_s}] = modes;
	return {
		nearness: 1 - margin_no_wall, beyond: "warning",
		text: wall_growth_rate_per_s > 0 ? `n = ${n} grows at ${rate(wall_growth_rate_per_s)}`
			: `${signed(margin_no_wall, 2)} with no wall, n = ${n}`,
	};
}

// A positive Delta' is ordinary, so it has no bar.
function tearingLimit(verdict) {
	if (!verdict.tearing) {
		return whyAbsent(verdict, "tearing");
	}
	const known = verdict.tearing.filter(surface => surface.delta_prime !== null);
	const watched = known.filter(({m, n}) => (m === 2 && n === 1) || (m === 3 && n === 2));
	const figures = (watched.length ? watched : known.slice(0, 2)).map(({m, n, delta_prime, delta_prime_error}) =>
		`${m}/${n}:\u00a0${withError(signed(delta_prime, 1), delta_prime_error, 1)}`);
	return figures.length ? {text: `\u0394\u2032 ${figures.join(", ")}`} : {absent: "no surface has a figure"};
}

function ballooningLimit(verdict) {
	if (!verdict.ballooning) {
		return whyAbsent(verdict, "ballooning");
	}
	const {unstable, pressure_factor, psi_n, core_unstable} = verdict.ballooning;
	const ranges = unstable.map(range => range.map(psi => fixed(psi, 2)).join("\u2013"));
	const higher = (verdict.higher_modes ?? []).filter(mode => mode.verdict === "unstable");
	const text = ranges.length ? `unstable at \u03c8N ${ranges.join(", ")}`
		: pressure_factor === null ? "no limit within reach"
			: `p\u2032 could rise \u00d7${fixed(pressure_factor, 2)} at \u03c8N ${fixed(psi_n, 2)}`;
	return {
		nearness: pressure_factor === null ? 0 : 1 / pressure_factor, beyond: core_unstable ? "warning" : "",
		text: text + (higher.length ? `; n = ${higher.map(mode => mode.n).join(", ")} unstable` : ""),
	};
}

function densityLimit({greenwald_fraction}) {
	return Number.isFinite(greenwald_fraction) ?
		{nearness: greenwald_fraction, text: `${fixed(greenwald_fraction, 2)} of Greenwald's`}
		: {absent: "no density sent"};
}

// The first cause is also the name of the check, where there is one.
const LIMITS = [
	{name: "Ideal kink", causes: ["unstable", "margin", "trend", "edge"], find: kinkLimit},
	{name: "Beta", causes: ["beta_limit"], find: betaLimit},
	{name: "Vertical", causes: ["vertical"], find: verticalLimit},
	{name: "Wall mode", causes: ["wall_mode"], find: wallModeLimit},
	{name: "Tearing", causes: ["tearing"], find: tearingLimit},
	{name: "Ballooning", causes: ["ballooning"], find: ballooningLimit},
	{name: "Density", causes: ["density"], find: densityLimit},
];

function limitRow({name, nearness, text, absent, state}) {
	const row = element("div", "", `limit ${state}`);
	row.append(element("b", name));
	if (nearness !== undefined) {
		const filled = row.appendChild(element("span", "", "bar")).appendChild(element("i"));
		filled.style.width = `${Math.min(Math.max(BAR_LIMIT_PERCENT * nearness, 1), 100)}%`;
	}
	row.append(element("span", text ?? absent, "figures"));
	return row;
}

function showLimits(verdict) {
	const limits = LIMITS.map(({name, causes, find}) => {
		const limit = verdict && verdict.reason !== "no_plasma" ? find(verdict) : {absent: "\u2013"};
		const state = limit.absent ? ["absent"] : [
			limit.nearness === undefined && "unbounded",
			causes.includes(verdict.alarm_cause) ? verdict.alarm : limit.nearness >= 1 && (limit.beyond ?? "past"),
		];
		const text = limit.text && limit.text + ageOf(verdict, causes[0]);
		return {...limit, name, text, state: state.filter(Boolean).join(" ")};
	});
	setChildren("limits", limits, () => limits.map(limitRow));
}
