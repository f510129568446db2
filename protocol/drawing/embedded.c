#include "protocol/drawing/embedded.h"

EMBED(drawing_script,
      EMBED_FILE(DYGRAPHS "/dygraph.min.js") EMBED_FILE("protocol/drawing/words.js")
	      EMBED_FILE("protocol/drawing/charts.js") EMBED_FILE("protocol/drawing/section.js"));
EMBED(drawing_style,
      EMBED_FILE(DYGRAPHS "/dygraph.css") EMBED_FILE("protocol/drawing/drawing.css"));
