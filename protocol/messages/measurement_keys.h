/* The keys of a slice of measurements. Private to its decoder and its encoder. */
#ifndef PROTOCOL_MESSAGES_MEASUREMENT_KEYS_H
#define PROTOCOL_MESSAGES_MEASUREMENT_KEYS_H

#include "solver/magnetics.h"

#include <stddef.h>
#include <string.h>

enum { KEY_SIZE = MARGIN_NAME_SIZE + sizeof "_sigma" };

static const char *const GROUP_KEYS[MARGIN_GROUPS] = {
	[MARGIN_COILS] = "pf_active_current",
	[MARGIN_PASSIVES] = "pf_passive_current",
	[MARGIN_LOOPS] = "flux_loop",
	[MARGIN_PROBES] = "b_field_pol_probe",
};

static const struct {
	const char *key;
	size_t offset;
	bool required;
	const char *key_in_version_4; /* of the IMAS data dictionary, where that differs */
} SCALARS[] = {
	{"ip", offsetof(struct margin_magnetics, ip_a), true, NULL},
	{"b_field_tor_vacuum_r", offsetof(struct margin_magnetics, r_bt_tm), true,
	 "b_field_phi_vacuum_r"},
	{"q_axis", offsetof(struct margin_magnetics, q_axis), false, NULL},
	{"diamagnetic_flux", offsetof(struct margin_magnetics, diamagnetic_flux_wb), false, NULL},
};
enum { SCALAR_COUNT = sizeof SCALARS / sizeof *SCALARS };

static inline const char *sigma_key(const char *key, char buffer[KEY_SIZE])
{
	memcpy(mempcpy(buffer, key, strlen(key)), "_sigma", sizeof "_sigma");
	return buffer;
}

#endif
