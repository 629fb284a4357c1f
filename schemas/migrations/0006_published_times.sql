-- In a backlog, an event settles by when it was published.
ALTER TABLE journal
ADD COLUMN IF NOT EXISTS published_us Int64 DEFAULT 0 COMMENT 'The time of its record on the log, or 0 if that is not known' CODEC(Delta, ZSTD(1));
