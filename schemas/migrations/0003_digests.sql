-- What keeps questions about many actions quick. All of it is derived from the rows.

ALTER TABLE action_versions
MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild';

-- A projection is part of the rows' own parts, so unlike a materialized view it cannot get out of step with them.
ALTER TABLE action_versions
ADD PROJECTION IF NOT EXISTS by_minute
(
    SELECT intDiv(toUnixTimestamp64Micro(time), 60000000), count(), sum(cityHash64(time, version, stored_at)), max(stored_at)
    GROUP BY intDiv(toUnixTimestamp64Micro(time), 60000000)
);

ALTER TABLE action_versions
ADD INDEX IF NOT EXISTS by_id (id, last_client_write_id) TYPE bloom_filter(0.01) GRANULARITY 1;

-- For the rows that are there already. It goes on in the background.
ALTER TABLE action_versions
MATERIALIZE PROJECTION by_minute, MATERIALIZE INDEX by_id;

-- The actions of a stretch of whole minutes, summed up for each type, and for each type and scope. A row fills only
-- the column of its figure. A digest holds while the stretch's rows still have its fingerprint.
CREATE TABLE IF NOT EXISTS digests
(
    first_minute UInt32 COMMENT 'Since the epoch',
    end_minute UInt32,
    fingerprint UInt64,
    row_count UInt64,
    grain_us UInt64 COMMENT 'The width of a cell of heat',
    figure LowCardinality(String),
    all_scopes Bool,
    scope String,
    type String,
    shelf UInt16 COMMENT 'A bin with many latencies has a row of its own, so that it can be read alone. All else is at 0.',
    totals Array(Tuple(complete UInt64, incomplete UInt64, unprompted UInt64, repeat UInt64, max_us Nullable(Int64), max_oldest_unserved_us Nullable(Int64), us Int64, down_us Int64, blocked_us Int64, first_us Int64, last_us Int64, bins Tuple(Array(UInt16), Array(UInt64)))) CODEC(ZSTD(1)),
    latencies Array(Tuple(bin UInt16, us Array(Int64))) CODEC(T64, LZ4),
    heat Array(Tuple(time_us Int64, row_us Int64, count UInt64)) CODEC(ZSTD(1)),
    restarts Array(Tuple(time_us Int64, source String, delayed UInt64)) CODEC(ZSTD(1)),
    paths Array(Tuple(route String, last_client_write String, last_process_start String, is_delayed UInt8, count UInt64, max_delay_us Int64, us Array(Int64), down_us Array(Int64), blocked_us Array(Int64))) CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (figure, all_scopes, scope, type, shelf, first_minute, fingerprint)
SETTINGS index_granularity_bytes = 262144;
