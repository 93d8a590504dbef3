-- penstock run examples/singlestore/rides.sql --until-idle

CREATE TABLE docks (
  id INT NOT NULL,
  name TEXT NOT NULL,
  opened DATE,
  PRIMARY KEY (id)
);

CREATE TABLE rides (
  id BIGINT NOT NULL,
  dock INT NOT NULL,
  started DATETIME NOT NULL,
  minutes INT,
  member BOOLEAN,
  tags JSON,
  PRIMARY KEY (id),
  SHARD KEY (id)
);

CREATE PIPELINE load_docks AS LOAD DATA FS 'landing/docks.csv'
REPLACE INTO TABLE docks
FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'
IGNORE 1 LINES
(id, name, @opened)
SET opened = STR_TO_DATE(@opened, '%d/%m/%Y');

CREATE PIPELINE load_rides AS LOAD DATA FS 'landing/rides-*.jsonl'
SKIP DUPLICATE KEY ERRORS
INTO TABLE rides
FORMAT JSON
(id <- id,
 dock <- start::dock,
 @started <- start::time,
 @seconds <- seconds,
 member <- rider::member DEFAULT 0,
 tags <- tags DEFAULT '[]')
SET started = FROM_UNIXTIME(@started), minutes = @seconds DIV 60
WHERE minutes > 0;

START PIPELINE load_docks FOREGROUND;
START PIPELINE load_rides FOREGROUND;

SELECT docks.name AS dock, count(*) AS rides, sum(minutes)::INT AS minutes, count(*) FILTER (member) AS by_members
FROM rides JOIN docks ON docks.id = rides.dock
GROUP BY ALL
ORDER BY 1;
