#include "protocol/snapshot_message.h"

#include "protocol/codec/fields.h"
#include "protocol/codec/text.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are copied as they are");

/* The message as it is on the wire, where an array is unaligned bytes and carries its own length.
 */
struct sent {
	struct snapshot_message message;
	struct wire_span psi, f_tm, pressure_pa, ff_prime, p_prime, q;
	struct wire_span boundary_r_m, boundary_z_m, limiter_r_m, limiter_z_m;
};

static const struct names snapshot_kind_names = NAMES("equilibrium", "magnetics");

#define OPTIONAL(name, member, kind) FIELD(struct sent, name, member, kind), .omit_empty = true
#define LABEL(member, kind) OPTIONAL(#member, message.label.member, kind)
#define SCALAR(member, kind) OPTIONAL(#member, message.equilibrium.member, kind)
#define ARRAY(member) OPTIONAL(#member, member, BINARY)
static const struct field sent_list[] = {
	{FIELD(struct sent, "kind", message.kind, NAME), .names = &snapshot_kind_names},
	{LABEL(source, TEXT)},
	{LABEL(id, ID)},
	{LABEL(shot, ID)},
	{LABEL(time_s, REAL)},
	{LABEL(replayed, BOOL)},
	{OPTIONAL("force", message.force, BOOL)},
	{OPTIONAL("sent_unix_ns", message.sent_unix_ns, ID)},
	{SCALAR(r_count, ID)},
	{SCALAR(z_count, ID)},
	{SCALAR(r_min_m, REAL)},
	{SCALAR(r_max_m, REAL)},
	{SCALAR(z_min_m, REAL)},
	{SCALAR(z_max_m, REAL)},
	{SCALAR(psi_axis, REAL)},
	{SCALAR(psi_boundary, REAL)},
	{SCALAR(psi_axis_repeated, REAL)},
	{SCALAR(psi_boundary_repeated, REAL)},
	{SCALAR(axis_r_m, REAL)},
	{SCALAR(axis_z_m, REAL)},
	{SCALAR(ip_a, REAL)},
	{SCALAR(line_density_m3, REAL)},
	{ARRAY(psi)},
	{ARRAY(f_tm)},
	{ARRAY(pressure_pa)},
	{ARRAY(ff_prime)},
	{ARRAY(p_prime)},
	{ARRAY(q)},
	{ARRAY(boundary_r_m)},
	{ARRAY(boundary_z_m)},
	{ARRAY(limiter_r_m)},
	{ARRAY(limiter_z_m)},
	{OPTIONAL("measurements", message.measurements, PACKED)},
};
static const struct fields sent_fields = {FIELDS(sent_list)};

static const struct margin_snapshot no_equilibrium = {
	.r_min_m = NAN,
	.r_max_m = NAN,
	.z_min_m = NAN,
	.z_max_m = NAN,
	.psi_axis = NAN,
	.psi_boundary = NAN,
	.psi_axis_repeated = NAN,
	.psi_boundary_repeated = NAN,
	.axis_r_m = NAN,
	.axis_z_m = NAN,
	.ip_a = NAN,
	.line_density_m3 = NAN,
};

static struct wire_span span_of(const double *values, int64_t count)
{
	return count > 0 ? (struct wire_span){values, count * sizeof *values}
			 : (struct wire_span){0};
}

bool snapshot_message_encode(const struct snapshot_message *message, struct wire_buffer *frame)
{
	struct snapshot_message shown = *message;
	if (message->kind == SNAPSHOT_MAGNETICS) {
		shown.equilibrium = no_equilibrium;
	} else {
		shown.measurements = (struct wire_span){0};
		if (shown.equilibrium.line_density_m3 == 0) {
			shown.equilibrium.line_density_m3 = NAN;
		}
	}
	const struct margin_snapshot *from = &shown.equilibrium;
	struct sent sent = {
		.message = shown,
		.psi = span_of(from->psi, (int64_t)from->r_count * from->z_count),
		.f_tm = span_of(from->f_tm, from->profile_count),
		.pressure_pa = span_of(from->pressure_pa, from->profile_count),
		.ff_prime = span_of(from->ff_prime, from->profile_count),
		.p_prime = span_of(from->p_prime, from->profile_count),
		.q = span_of(from->q, from->profile_count),
		.boundary_r_m = span_of(from->boundary.r_m, from->boundary.count),
		.boundary_z_m = span_of(from->boundary.z_m, from->boundary.count),
		.limiter_r_m = span_of(from->limiter.r_m, from->limiter.count),
		.limiter_z_m = span_of(from->limiter.z_m, from->limiter.count),
	};
	return fields_encode(&sent_fields, &sent, WIRE_TOPIC_UNKNOWN, frame);
}

size_t snapshot_message_size(const struct snapshot_message *message)
{
	/* With room for a label that is filled in later. */
	struct wire_buffer counter = {0};
	snapshot_message_encode(message, &counter);
	return counter.size + 2 * sizeof message->label;
}

/* Where the next array goes, and the first fault found. */
struct unloading {
	double *storage;
	char *why;
	bool good;
};

static const double *unload(struct unloading *to, const char *key, struct wire_span span, int count)
{
	if (!to->good) {
		return NULL;
	}
	if (!span.size) {
		to->good = text_fail(to->why, "\"%s\" is missing", key);
		return NULL;
	}
	if (span.size != count * sizeof(double)) {
		to->good =
			text_fail(to->why, "\"%s\" has %zu bytes, but %d float64 values take %zu",
				  key, span.size, count, count * sizeof(double));
		return NULL;
	}
	const double *values = memcpy(to->storage, span.bytes, span.size);
	to->storage += count;
	return values;
}

static const double *unload_optional(struct unloading *to, const char *key, struct wire_span span,
				     int count)
{
	return span.size ? unload(to, key, span, count) : NULL;
}

static int length_of(struct unloading *to, const char *key, struct wire_span span, int most)
{
	size_t count = span.size / sizeof(double);
	if (count > (size_t)most && to->good) {
		to->good = text_fail(to->why, "\"%s\" has %zu points; the limit is %d", key, count,
				     most);
	}
	return (int)count;
}

static struct margin_outline unload_outline(struct unloading *to, const char *r_key,
					    struct wire_span r, const char *z_key,
					    struct wire_span z)
{
	struct margin_outline outline = {.count = length_of(to, r_key, r, MARGIN_OUTLINE_MAX)};
	if (r.size || z.size) {
		outline.r_m = unload(to, r_key, r, outline.count);
		outline.z_m = unload(to, z_key, z, outline.count);
	}
	return outline;
}

static bool check_grid(const struct margin_snapshot *grid, char why[MARGIN_DETAIL_SIZE])
{
	if (grid->r_count < MARGIN_GRID_MIN || grid->r_count > MARGIN_GRID_MAX ||
	    grid->z_count < MARGIN_GRID_MIN || grid->z_count > MARGIN_GRID_MAX) {
		return text_fail(
			why, "the grid is %d x %d; \"r_count\" and \"z_count\" must be %d to %d",
			grid->r_count, grid->z_count, MARGIN_GRID_MIN, MARGIN_GRID_MAX);
	}
	if (!isfinite(grid->r_min_m + grid->r_max_m + grid->z_min_m + grid->z_max_m)) {
		return text_fail(why,
				 "\"r_min_m\", \"r_max_m\", \"z_min_m\" and \"z_max_m\" must all "
				 "be given as finite numbers");
	}
	return true;
}

static bool unload_equilibrium(const struct sent *sent, struct unloading *to,
			       struct margin_snapshot *out)
{
	to->good = check_grid(out, to->why);
	out->psi = unload(to, "psi", sent->psi, to->good ? out->r_count * out->z_count : 0);
	int count = out->profile_count = length_of(to, "f_tm", sent->f_tm, MARGIN_GRID_MAX);
	out->f_tm = unload(to, "f_tm", sent->f_tm, count);
	out->pressure_pa = unload(to, "pressure_pa", sent->pressure_pa, count);
	out->ff_prime = unload_optional(to, "ff_prime", sent->ff_prime, count);
	out->p_prime = unload_optional(to, "p_prime", sent->p_prime, count);
	out->q = unload_optional(to, "q", sent->q, count);
	out->boundary = unload_outline(to, "boundary_r_m", sent->boundary_r_m, "boundary_z_m",
				       sent->boundary_z_m);
	out->limiter = unload_outline(to, "limiter_r_m", sent->limiter_r_m, "limiter_z_m",
				      sent->limiter_z_m);
	return to->good;
}

/* A slice of measurements has names of its own for the shot and the time. Whoever reads the whole
 * slice reports a bad one. */
static void label_from_slice(struct snapshot_label *label, struct wire_span slice)
{
	static const struct field list[] = {{FIELD(struct snapshot_label, "pulse", shot, ID)},
					    {FIELD(struct snapshot_label, "time", time_s, REAL)}};
	static const struct fields fields = {FIELDS(list)};
	static const struct field whole = {
		.key = "measurements", .type = FIELD_GROUP, .inner = &fields};
	struct snapshot_label own = {.time_s = NAN};
	struct cursor cursor = packed_cursor(slice);
	char why[MARGIN_DETAIL_SIZE];
	field_set(&whole, &own, packed_next(&cursor), &cursor, why);
	label->shot = label->shot ? label->shot : own.shot;
	label->time_s = isnan(label->time_s) && isfinite(own.time_s) ? own.time_s : label->time_s;
}

bool snapshot_message_decode(const void *frame, size_t size, double *storage,
			     struct snapshot_message *message, char why[MARGIN_DETAIL_SIZE])
{
	struct sent sent = {.message = {.label.time_s = NAN, .equilibrium = no_equilibrium}};
	bool good = fields_decode(&sent_fields, &sent, (struct wire_span){frame, size},
				  WIRE_VERSION, why);
	*message = sent.message;
	if (size > WIRE_SNAPSHOT_BYTES_MAX) {
		return text_fail(why, "the message has %zu bytes; the limit is %d", size,
				 WIRE_SNAPSHOT_BYTES_MAX);
	}
	if (isinf(message->label.time_s)) {
		message->label.time_s = NAN;
		return text_fail(why, "\"time_s\" is infinite");
	}
	if (!good) {
		return false;
	}
	if (message->kind == SNAPSHOT_MAGNETICS) {
		if (!message->measurements.size) {
			return text_fail(why, "\"measurements\" is missing");
		}
		label_from_slice(&message->label, message->measurements);
		return true;
	}
	struct unloading to = {.storage = storage, .why = why};
	return unload_equilibrium(&sent, &to, &message->equilibrium);
}
