#include "protocol/web/embedded.h"

EMBED(drawing_script,
      EMBED_FILE(DYGRAPHS "/dygraph.min.js") EMBED_FILE("protocol/web/words.js")
	      EMBED_FILE("protocol/web/charts.js") EMBED_FILE("protocol/web/section.js")
		      EMBED_FILE("protocol/web/timeline.js") EMBED_FILE("protocol/web/limits.js")
			      EMBED_FILE("protocol/web/moment.js"));
EMBED(drawing_style, EMBED_FILE(DYGRAPHS "/dygraph.css") EMBED_FILE("protocol/web/drawing.css"));
