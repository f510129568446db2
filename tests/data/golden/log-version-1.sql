PRAGMA application_id = 1297237838;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE events ("unix_ns" INTEGER, "run" TEXT, "event" TEXT, "detail" TEXT);
CREATE TABLE modes (row_id INTEGER, position INTEGER, shot INTEGER, "n" INTEGER, "verdict" TEXT, "reason" TEXT, "kind" TEXT, "lambda" REAL, "lambda_lower" REAL, "margin" REAL, "margin_error" REAL, "margin_no_wall" REAL, "margin_core_pinned" REAL, "dominant_m" INTEGER, "peak_psi_n" REAL, "drive_pressure" REAL, "drive_current" REAL, "mercier_worst" REAL, "edge_psi_n" REAL, "q_edge" REAL, "blocks" INTEGER, "block_size" INTEGER, "order" INTEGER, "iterations" INTEGER, PRIMARY KEY (row_id, position)) WITHOUT ROWID;
INSERT INTO "modes" VALUES(1,0,145419,1,'stable',NULL,NULL,0.875,0.0,0.0625,0.00390625,NULL,NULL,2,0.625,0.75,0.25,-0.125,0.984375,4.25,16,25,3,4);
CREATE TABLE shots ("shot" INTEGER, "first_unix_ns" INTEGER, "last_unix_ns" INTEGER, "stable" INTEGER, "unstable" INTEGER, "unknown" INTEGER, "skipped" INTEGER, "least_margin" REAL, "least_margin_time_s" REAL, "first_warning_unix_ns" INTEGER, "first_warning_time_s" REAL, "first_alarm_unix_ns" INTEGER, "first_alarm_time_s" REAL, last_row_id INTEGER, PRIMARY KEY (shot));
INSERT INTO "shots" VALUES(145419,1800000000000000001,1800000000000000001,1,0,0,0,0.0625,2.125,1800000000000000001,2.125,NULL,NULL,1);
CREATE TABLE spans (span INTEGER PRIMARY KEY, least_unix_ns INTEGER, most_unix_ns INTEGER);
INSERT INTO "spans" VALUES(0,1800000000000000001,1800000000000000001);
CREATE TABLE verdicts (row_id INTEGER PRIMARY KEY, "verdict" TEXT, "reason" TEXT, "detail" TEXT, "alarm" TEXT, "margin" REAL, "margin_rate_per_s" REAL, "time_to_zero_s" REAL, "beta_n_limit" REAL, "run" TEXT, "sequence" INTEGER, "previous" INTEGER, "source" TEXT, "id" INTEGER, "shot" INTEGER, "time_s" REAL, "received_unix_ns" INTEGER, "published_unix_ns" INTEGER, "valid_until_unix_ns" INTEGER, "valid_for_ms" REAL, "latency_ms" REAL, "elapsed_ms" REAL, "faults" TEXT, "q0" REAL, "q_min" REAL, "q95" REAL, "beta_n" REAL, "beta_p" REAL, "li" REAL, "ip_a" REAL, "axis_r_m" REAL, "axis_z_m" REAL, "force_balance_error" REAL, "assumed" TEXT);
INSERT INTO "verdicts" VALUES(1,'stable',NULL,NULL,'warning',0.0625,-0.25,0.25,NULL,'0123456789abcdef',42,40,'efit',17,145419,2.125,1800000000000000001,1800000000004500001,1800000002000000001,1995.5,4.5,4.25,'["log_failing"]',1.5,1.25,3.5,2.25,0.75,0.875,1500000.0,1.75,0.0,0.0078125,'["psi is in Wb"]');
CREATE INDEX verdicts_by_verdict ON verdicts (verdict);
CREATE INDEX verdicts_by_shot ON verdicts (shot, verdict);
CREATE INDEX verdicts_by_sequence ON verdicts (sequence);
CREATE INDEX modes_by_n ON modes (n, verdict, row_id);
CREATE INDEX modes_by_shot ON modes (shot, n, verdict, row_id);
CREATE TRIGGER summarise AFTER INSERT ON verdicts BEGIN
 INSERT INTO spans VALUES (new.row_id / 1024, new.received_unix_ns, new.received_unix_ns)
  ON CONFLICT DO UPDATE SET least_unix_ns = min(least_unix_ns, new.received_unix_ns),
  most_unix_ns = max(most_unix_ns, new.received_unix_ns);
 INSERT INTO shots (shot, first_unix_ns, stable, unstable, unknown, skipped)
  VALUES (ifnull(new.shot, 0), new.received_unix_ns, 0, 0, 0, 0) ON CONFLICT DO NOTHING;
 UPDATE shots SET last_row_id = new.row_id, last_unix_ns = new.received_unix_ns,
  stable = stable + (new.verdict = 'stable'),
  unstable = unstable + (new.verdict = 'unstable'),
  unknown = unknown + (new.verdict = 'unknown'),
  skipped = skipped + (new.verdict = 'skipped') WHERE shot = ifnull(new.shot, 0);
 UPDATE shots SET least_margin = new.margin, least_margin_time_s = new.time_s
  WHERE new.margin NOTNULL AND shot = ifnull(new.shot, 0)
  AND (least_margin ISNULL OR new.margin < least_margin);
 UPDATE shots SET first_warning_unix_ns = new.received_unix_ns,
  first_warning_time_s = new.time_s
  WHERE new.alarm IN ('warning', 'alarm') AND new.reason IS NOT 'no_plasma'
  AND shot = ifnull(new.shot, 0) AND first_warning_unix_ns ISNULL;
 UPDATE shots SET first_alarm_unix_ns = new.received_unix_ns,
  first_alarm_time_s = new.time_s
  WHERE new.alarm = 'alarm' AND shot = ifnull(new.shot, 0)
  AND first_alarm_unix_ns ISNULL;
END;
COMMIT;
