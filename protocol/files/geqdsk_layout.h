/* The order of a G-EQDSK file's values, by EFIT's names. Private to the reader and the writer. */
#ifndef PROTOCOL_FILES_GEQDSK_LAYOUT_H
#define PROTOCOL_FILES_GEQDSK_LAYOUT_H

/* Then fpol, pres, ffprim, pprime, psirz, qpsi, two counts, the boundary and the limiter. */
enum geqdsk_scalar {
	GEQDSK_RDIM,
	GEQDSK_ZDIM,
	GEQDSK_RCENTR,
	GEQDSK_RLEFT,
	GEQDSK_ZMID,
	GEQDSK_RMAXIS,
	GEQDSK_ZMAXIS,
	GEQDSK_SIMAG,
	GEQDSK_SIBRY,
	GEQDSK_BCENTR,
	GEQDSK_CURRENT,
	GEQDSK_SIMAG_REPEATED,
	GEQDSK_RMAXIS_REPEATED = 13,
	GEQDSK_ZMAXIS_REPEATED = 15,
	GEQDSK_SIBRY_REPEATED = 17,
	GEQDSK_SCALARS = 20,
};

#endif
