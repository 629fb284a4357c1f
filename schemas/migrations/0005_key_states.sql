-- What lets a processor treat its memory as a cache. The table `snapshots` is only read, once, to upgrade from it.

ALTER TABLE checkpoints
ADD COLUMN IF NOT EXISTS progress String COMMENT 'JSON: how far the partition has settled, sealed and replayed' CODEC(ZSTD(1));

-- Whether a row has been counted must still be known once its action has left memory. The defaults are for earlier rows.
ALTER TABLE action_versions
ADD COLUMN IF NOT EXISTS written_versions Array(UInt64) DEFAULT [version] CODEC(ZSTD(1)),
ADD COLUMN IF NOT EXISTS counted_version UInt64 DEFAULT if(status = 'complete', version, 0) CODEC(ZSTD(1));

-- For each join key, the sealed events that a later action can need, as of the end of each window that changed them.
-- The latest epoch's row stands, and of that epoch the latest window's. Granules are small, since keys are looked up.
CREATE TABLE IF NOT EXISTS key_states
(
    partition UInt32,
    hash UInt64,
    key String CODEC(ZSTD(1)),
    epoch UInt64 CODEC(ZSTD(1)),
    sealed_us Int64 CODEC(ZSTD(1)),
    is_waiting Bool,
    has_ended Bool,
    value String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (partition, hash, key, epoch, sealed_us)
SETTINGS index_granularity = 256;

-- Each time that a partition sealed events. A replay goes back to the beginning of one of these.
CREATE TABLE IF NOT EXISTS windows
(
    partition UInt32,
    to_us Int64,
    epoch UInt64,
    from_us Array(Int64) COMMENT 'For each shard'
)
ENGINE = ReplacingMergeTree
ORDER BY (partition, to_us, epoch);
