CREATE TABLE readings (station VARCHAR NOT NULL, day DATE, value INT, file VARCHAR);

CREATE CONTINUOUS PIPELINE weather
  SOURCE FILESYSTEM PREFIX 'landing/' FILTER '**/*.csv'
  EXTRACT FORMAT csv NUM_HEADER_LINES 1
INTO readings
SELECT $1 AS station, TO_DATE($2, 'yyyyMMdd', 'java') AS day, $4 AS value, METADATA('filename') AS file
WHERE $3 = 'TMAX';

START PIPELINE weather;
