// The cross-section at phi = 0: the mode's normal field, the flux surfaces and the wall.
"use strict";

const ANGLE_REFINEMENT = 2; // high harmonics need more angles than the outlines do

// Between the outlines that were sent, for every radius and a finer angle.
function refineOutlines(table, radii) {
	const step = (radii - 1) / (table.length - 1), angles = table[0].length;
	return Array.from({length: radii}, (_, i) => {
		const inner = Math.min(Math.floor(i / step), table.length - 2), part = i / step - inner;
		const at = j => (1 - part) * table[inner][j % angles] + part * table[inner + 1][j % angles];
		return Float32Array.from({length: angles * ANGLE_REFINEMENT}, (_, k) => {
			const j = Math.floor(k / ANGLE_REFINEMENT), turn = k / ANGLE_REFINEMENT - j;
			return (1 - turn) * at(j) + turn * at(j + 1);
		});
	});
}

// The real part of the sum over m of y_m exp(i (m theta + n nu)), by Horner's rule, scaled to 1.
function normalField(shape, nu) {
	let largest = 0;
	const field = nu.map((ring, i) => ring.map((shift, k) => {
		const theta = 2 * Math.PI * k / ring.length, cos = Math.cos(theta), sin = Math.sin(theta);
		let real = 0, imaginary = 0;
		for (let h = shape.m.length - 1; h >= 0; h--) {
			const turned = real * cos - imaginary * sin + shape.y_real[h][i];
			imaginary = real * sin + imaginary * cos + shape.y_imaginary[h][i];
			real = turned;
		}
		const phase = shape.m[0] * theta + shape.n * shift;
		const value = real * Math.cos(phase) - imaginary * Math.sin(phase);
		largest = Math.max(largest, Math.abs(value));
		return value;
	}));
	return field.map(ring => ring.map(value => value / largest));
}

// 256 pixels for -1 to 1. Brightness rises with the value throughout, so the sign shows in grey.
function fieldColours() {
	const context = new OffscreenCanvas(256, 1).getContext("2d");
	const gradient = context.createLinearGradient(0, 0, 256, 0);
	themed("--field").split(",").forEach((colour, i, all) =>
		gradient.addColorStop(i / (all.length - 1), colour.trim()));
	context.fillStyle = gradient;
	context.fillRect(0, 0, 256, 1);
	return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
}

// A canvas has no triangles with a value at each corner.
function shadeTriangle(pixels, width, colours, a, b, c) {
	const area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
	for (let y = Math.ceil(Math.min(a.y, b.y, c.y)); y <= Math.max(a.y, b.y, c.y); y++) {
		for (let x = Math.ceil(Math.min(a.x, b.x, c.x)); x <= Math.max(a.x, b.x, c.x); x++) {
			const ofB = ((x - a.x) * (c.y - a.y) - (c.x - a.x) * (y - a.y)) / area;
			const ofC = ((b.x - a.x) * (y - a.y) - (x - a.x) * (b.y - a.y)) / area;
			if (ofB >= -1e-6 && ofC >= -1e-6 && ofB + ofC <= 1 + 1e-6) {
				const value = a.value + ofB * (b.value - a.value) + ofC * (c.value - a.value);
				pixels[y * width + x] = colours[Math.round(127.5 + 127.4 * value)];
			}
		}
	}
}

function paintField(context, rings) {
	const image = context.createImageData(context.canvas.width, context.canvas.height);
	const pixels = new Uint32Array(image.data.buffer), colours = fieldColours();
	const mean = key => rings[0].reduce((sum, point) => sum + point[key], 0) / rings[0].length;
	let inner = Array(rings[0].length).fill({x: mean("x"), y: mean("y"), value: mean("value")});
	for (const outer of rings) {
		for (let k = 0; k < outer.length; k++) {
			const next = (k + 1) % outer.length;
			shadeTriangle(pixels, image.width, colours, inner[k], outer[k], outer[next]);
			shadeTriangle(pixels, image.width, colours, inner[k], outer[next], inner[next]);
		}
		inner = outer;
	}
	context.putImageData(image, 0, 0);
}

function strokeOutline(context, points, colour, width) {
	context.beginPath();
	points.forEach(({x, y}) => context.lineTo(x, y));
	context.closePath();
	Object.assign(context, {strokeStyle: colour, lineWidth: width, lineJoin: "round"}).stroke();
}

// Equal scales in R and Z, with room for the axes. size is 1 rem in the canvas's pixels.
function fitView(canvas, shape, size) {
	const range = values => [Math.min(...values), Math.max(...values)];
	const r = range([...shape.r_m.at(-1), ...shape.wall_r_m]);
	const z = range([...shape.z_m.at(-1), ...shape.wall_z_m]);
	const scale = Math.min((canvas.width - 5 * size) / (r[1] - r[0]),
		(canvas.height - 5.2 * size) / (z[1] - z[0]));
	return {
		r, z, scale,
		x: value => canvas.width / 2 + 1.7 * size + scale * (value - (r[0] + r[1]) / 2),
		y: value => canvas.height / 2 - 0.9 * size - scale * (value - (z[0] + z[1]) / 2),
	};
}

function paintAxes(context, view, size) {
	const left = view.x(view.r[0]) - 0.8 * size, bottom = view.y(view.z[0]) + 0.8 * size;
	const ticks = ([low, high]) => roundValues(low, high, 3.5 * size / view.scale);
	context.font = `${0.9 * size}px ${themed("--font")}`;
	context.fillStyle = themed("--faint");
	context.fillRect(left, view.y(view.z[1]), 1, bottom - view.y(view.z[1]));
	context.fillRect(left, bottom, view.x(view.r[1]) - left, 1);
	context.textBaseline = "middle";
	context.textAlign = "center";
	for (const r of ticks(view.r)) {
		context.fillRect(view.x(r), bottom, 1, 0.3 * size);
		context.fillText(tick(r), view.x(r), bottom + size);
	}
	context.fillText("R (m)", view.x((view.r[0] + view.r[1]) / 2), bottom + 2.1 * size);
	context.textAlign = "right";
	for (const z of ticks(view.z)) {
		context.fillRect(left - 0.3 * size, view.y(z), 0.3 * size, 1);
		context.fillText(tick(z), left - 0.5 * size, view.y(z));
	}
	context.textAlign = "center";
	context.fillText("Z (m)", left, view.y(view.z[1]) - size);
}

function drawSection(canvas, shape) {
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = canvas.clientHeight * devicePixelRatio;
	const context = canvas.getContext("2d"), size = rem() * devicePixelRatio;
	if (!shape || Math.min(canvas.width, canvas.height) < 6 * size) {
		return;
	}
	const view = fitView(canvas, shape, size);
	const [r, z, nu] = [shape.r_m, shape.z_m, shape.nu]
		.map(table => refineOutlines(table, shape.psi_n.length));
	const rings = normalField(shape, nu).map((ring, i) => Array.from(ring,
		(value, k) => ({x: view.x(r[i][k]), y: view.y(z[i][k]), value})));
	paintField(context, rings);
	for (let i = 6; i < rings.length - 6; i += 6) {
		strokeOutline(context, rings[i], themed("--surface"), size / 18);
	}
	strokeOutline(context, rings.at(-1), themed("--ink"), size / 9);
	const wall = shape.wall_r_m.map((at, i) => ({x: view.x(at), y: view.y(shape.wall_z_m[i])}));
	strokeOutline(context, wall, themed("--faint"), size / 2.8);
	paintAxes(context, view, size);
}

// Fills the two panels that show a mode. With no shape, `absent` says why.
function drawMode(shape, label, absent = "No mode to draw") {
	const wall = shape?.wall_r_m.length ? "with wall" : "no wall";
	setText("section-note", shape ? `n = ${shape.n}, ${wall}` : "");
	setText("harmonics-note", shape ? [`n = ${shape.n}`, label].filter(Boolean).join(", ") : "");
	setText("section-absent", shape ? "" : absent);
	byId("section-key").style.visibility = shape ? "" : "hidden";
	const canvas = byId("section"), size = [canvas, byId("harmonics")].map(node => [node.clientWidth, node.clientHeight]).join();
	if (canvas.drawn?.shape !== shape || canvas.drawn?.size !== size) {
		canvas.drawn = {shape, size};
		drawSection(canvas, shape);
		drawHarmonics(byId("harmonics"), shape);
	}
}
