#include "client/library/margin_client.h"
#include "protocol/messages/measurements.h"

bool margin_pack_magnetics(const struct margin_magnetics *magnetics, struct wire_buffer *buffer,
			   struct snapshot_message *snapshot)
{
	bool packed = measurements_pack(magnetics, buffer);
	*snapshot = (struct snapshot_message){
		.kind = SNAPSHOT_MAGNETICS,
		.label = {.shot = magnetics->shot, .time_s = magnetics->time_s},
		.measurements = {buffer->bytes, packed ? buffer->size : 0},
	};
	return packed;
}
