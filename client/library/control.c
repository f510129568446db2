#include "client/library/link.h"
#include "protocol/codec/text.h"

bool margin_control(const struct margin_address *address, enum control_command command,
		    int timeout_ms, struct status *status, char why[MARGIN_DETAIL_SIZE])
{
	int64_t until_mono_ns = link_until(timeout_ms);
	struct link link;
	if (!link_open(&link, address, WIRE_CONTROL, why)) {
		return false;
	}
	struct wire_buffer request = {link.frame, sizeof link.frame, 0};
	control_request_encode(command, &request);
	bool answered =
		link_send(&link, &request, until_mono_ns, why) &&
		(link_receive(&link, until_mono_ns) ||
		 text_fail(why, "the daemon at %s did not answer in time", link.endpoint)) &&
		status_decode(link.frame, link.size, status, why);
	link_close(&link);
	return answered;
}
