-- penstock run examples/ocient/ferries.sql --until-idle
CREATE DATABASE harbour;
USE harbour;

CREATE TABLE public.crossings (
  day DATE TIME KEY BUCKET(30, DAY) NOT NULL,
  id BIGINT NOT NULL,
  vessel VARCHAR(20) NOT NULL,
  passengers INT,
  CLUSTERING INDEX by_vessel (vessel)
);
CREATE TABLE public.delays (id BIGINT NOT NULL, minutes INT NOT NULL);

-- One source feeds two tables.
CREATE BATCH PIPELINE crossings_load
  SOURCE FILESYSTEM PREFIX 'landing/' FILTER '*.tsv'
  EXTRACT FORMAT delimited FIELD_DELIMITER e'\t' NUM_HEADER_LINES 1
INTO public.crossings
SELECT BIGINT($1) AS id, TO_DATE($2, 'yyyyMMdd', 'java') AS day, $3 AS vessel, INT($4) AS passengers
INTO public.delays
SELECT BIGINT($1) AS id, INT($5) AS minutes WHERE INT($5) >= 15;

-- One record has "full" for a number. It is kept in sys.pipeline_errors.
START PIPELINE crossings_load ERROR LIMIT 10;

SELECT database_name, status, files_processed, records_loaded, records_failed
FROM information_schema.pipeline_status WHERE pipeline_name = 'crossings_load';

SELECT vessel, count(*) AS crossings, sum(passengers) AS passengers, count(minutes) AS delayed
FROM crossings LEFT JOIN delays USING (id) GROUP BY vessel ORDER BY vessel;
